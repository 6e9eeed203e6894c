//! The first difference between a native run and an interpreted one.

use std::collections::BTreeMap;

use mipsc_core::isa::Reg;
use mipsc_core::program::Program;
use mipsc_core::snapshot::Snapshot;

/// What a run printed, and the state that it ended in.
pub struct Observed {
    pub output: Vec<u8>,
    pub state: Snapshot,
}

fn in_output(native: &[u8], interpreted: &[u8]) -> Option<(String, [String; 2])> {
    let at = (native != interpreted)
        .then(|| native.iter().zip(interpreted).take_while(|(first, second)| first == second).count())?;
    let line = native[..at].iter().filter(|&&byte| byte == b'\n').count() + 1;
    let excerpt =
        |output: &[u8]| format!("\"{}\"", output[at.saturating_sub(20)..output.len().min(at + 40)].escape_ascii());
    Some((format!("the output, at byte {at} (line {line})"), [native, interpreted].map(excerpt)))
}

fn in_memory(program: &Program, states: [&Snapshot; 2]) -> Option<(String, [String; 2])> {
    let pages =
        states.map(|state| state.pages.iter().map(|page| (page.address, &page.bytes[..])).collect::<BTreeMap<_, _>>());
    let start =
        *pages[0].keys().chain(pages[1].keys()).filter(|start| pages[0].get(start) != pages[1].get(start)).min()?;
    let word = |side: usize, offset: usize| {
        pages[side].get(&start).map_or(0, |page| (0..4).map(|byte| u32::from(page[offset + byte]) << (8 * byte)).sum())
    };
    let offset =
        (0..mipsc_core::memory::PAGE as usize).step_by(4).find(|&offset| word(0, offset) != word(1, offset))?;
    Some((
        format!("memory at {}", program.name_of(start + offset as u32)),
        [0, 1].map(|side| format!("{:#010x}", word(side, offset))),
    ))
}

/// Describes the first difference, if there is one. Native code that ends with a trap has lost its registers, so then
/// only the output, the status and the place of the fault are compared.
pub fn first_difference(program: &Program, native: &Observed, interpreted: &Observed) -> Option<String> {
    let states = [&native.state, &interpreted.state];
    let differs = |what: &str, show: &dyn Fn(&Snapshot) -> String| {
        Some((what.to_owned(), states.map(show))).filter(|(_, sides)| sides[0] != sides[1])
    };
    let place = |state: &Snapshot| {
        state
            .stopped_at
            .map_or("the end".to_owned(), |address| format!("{} ({address:#010x})", program.locate(address)))
    };
    let in_state = || {
        let (first, second) = native.state.registers.as_ref().zip(interpreted.state.registers.as_ref())?;
        let register = Reg::visible().zip(first.iter().zip(second)).find(|(_, (first, second))| first != second);
        let in_register = register.map(|(register, (first, second))| {
            (format!("the final {register}"), [first, second].map(|value| format!("{value:#010x}")))
        });
        in_register
            .or_else(|| in_memory(program, states))
            .or_else(|| differs("the count of instructions", &|state| format!("{}", state.steps.unwrap_or(0))))
    };
    let (what, [first, second]) = in_output(&native.output, &interpreted.output)
        .or_else(|| differs("the exit status", &|state| state.status.to_string()))
        .or_else(|| differs("where the program stopped", &place))
        .or_else(in_state)?;
    Some(format!("{what}\n  native:      {first}\n  interpreted: {second}"))
}
