//! A profile in callgrind's format, which KCachegrind, `callgrind_annotate` and gprof2dot read.

use std::fmt::Write;

use mipsc_core::program::printable;

use crate::tools::profile::{Profile, Tally};

pub fn text(profile: &Profile, is_weighted: bool) -> String {
    let program = profile.program();
    // The format has only whole numbers.
    let events = |tally: Tally| {
        if is_weighted {
            format!("{} {}", tally.instructions, tally.cost.round() as u64)
        } else {
            tally.instructions.to_string()
        }
    };
    // A name that began with a bracket would be read as a reference, so each is given a number in front.
    let place = |address: u32| match program.line_of(address) {
        Some((file, line)) => (format!("({}) {}", file + 2, printable(&program.files[file as usize])), line),
        None => ("(1) ???".to_owned(), 0),
    };
    let routine = |number: usize| {
        (place(profile.routines[number]).0, format!("({}) {}", number + 1, printable(&profile.name_of(number))))
    };
    let (mut body, mut total, mut current) = (String::new(), Tally::default(), (usize::MAX, String::new()));
    for word in profile.words.iter().filter(|word| word.runs > 0) {
        let (file, line) = place(word.address);
        if word.routine != current.0 {
            let (home, name) = routine(word.routine);
            let _ = write!(body, "\nfl={home}\nfn={name}\n");
            current = (word.routine, home);
        }
        if file != current.1 {
            let _ = writeln!(body, "fi={file}");
            current.1 = file;
        }
        let _ = writeln!(body, "{line} {}", events(word.tally()));
        total += Tally { cost: word.tally().cost.round(), ..word.tally() };
        for (&(_, to), calls) in
            profile.graph.iter().flat_map(|graph| graph.calls.range((word.address, 0)..=(word.address, u32::MAX)))
        {
            let (home, name) = routine(profile.routine_at(to));
            let _ = write!(
                body,
                "cfi={home}\ncfn={name}\ncalls={} {}\n{line} {}\n",
                calls.count,
                place(to).1,
                events(calls.tally)
            );
        }
    }
    format!(
        "# callgrind format\nversion: 1\ncreator: mipsc\ncmd: {}\npositions: line\nevents: Instructions{}\nsummary: {}\n{body}",
        printable(&program.files.join(" ")),
        if is_weighted { " Cost" } else { "" },
        events(total)
    )
}
