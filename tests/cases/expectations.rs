//! The `#>` comments of a test program: how to run it, and what must come of that.

use std::path::Path;

use crate::support::Ran;

const REJECTED: i32 = 65;
const FAULT: i32 = 70;
const LIMIT: i32 = 124;

#[derive(Default)]
pub struct Expectations {
    pub options: Vec<String>,
    pub files: Vec<String>,
    pub arguments: Vec<String>,
    pub input: Vec<u8>,
    name: String,
    output: Vec<u8>,
    status: i32,
    /// What the first line that starts with `error: ` must hold, if the run is to fail.
    cause: Option<String>,
    line: Option<u32>,
    said: Vec<String>,
    unsaid: Vec<String>,
    most_interpreted: u64,
    most_wrong_guesses: u64,
}

fn unescape(text: &str) -> Result<Vec<u8>, String> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (byte, length) = match escape.chars().next() {
            Some('n') => (Some(b'\n'), 1),
            Some('r') => (Some(b'\r'), 1),
            Some('t') => (Some(b'\t'), 1),
            Some('\\') => (Some(b'\\'), 1),
            Some('x') => (escape.get(1..3).and_then(|digits| u8::from_str_radix(digits, 16).ok()), 3),
            _ => (None, 0),
        };
        bytes.extend(plain.bytes().chain([byte.ok_or_else(|| format!("a bad escape in {text:?}"))?]));
        rest = &escape[length..];
    }
    Ok([&bytes, rest.as_bytes()].concat())
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("{text:?} is not a number"))
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(complaint()) }
}

impl Expectations {
    pub fn read(case: &Path) -> Result<Expectations, String> {
        let name = case.file_name().unwrap().to_str().unwrap().to_owned();
        // Some cases test encodings. Without its zero bytes, ASCII that was saved as UTF-16 is plain ASCII.
        let source = String::from_utf8_lossy(&std::fs::read(case).unwrap()).replace('\0', "");
        let notes: Vec<&str> = source.split(['\r', '\n']).filter_map(|line| line.strip_prefix("#> ")).collect();
        require(!notes.is_empty(), || "the case has no `#>` expectations".to_owned())?;
        let mut expected = Expectations { name, ..Expectations::default() };
        let mut after = Vec::new();
        for note in notes {
            let (key, value) = note.split_once(':').ok_or_else(|| format!("`#> {note}` has no colon"))?;
            let value = value.strip_prefix(' ').unwrap_or(value);
            let text = || unescape(value).map(|bytes| String::from_utf8(bytes).unwrap());
            let message = || text().map(|text| text.replace("@:", &format!("{}:", expected.name)));
            match key {
                "options" => expected.options.extend(value.split_whitespace().map(str::to_owned)),
                "before" => expected.files.push(value.to_owned()),
                "after" => after.push(value.to_owned()),
                "argument" => expected.arguments.push(text()?),
                "input" => expected.input.extend(unescape(value)?),
                "output" => expected.output.extend(unescape(value)?),
                "status" => expected.status = number(value)?,
                "rejected" => (expected.status, expected.cause) = (REJECTED, Some(message()?)),
                "fault" => (expected.status, expected.cause) = (FAULT, Some(message()?)),
                "limit" => (expected.status, expected.cause) = (LIMIT, Some(message()?)),
                "line" => expected.line = Some(number(value)?),
                "says" => expected.said.push(message()?),
                "never says" => expected.unsaid.push(message()?),
                "interprets at most" => expected.most_interpreted = number(value)?,
                "guesses wrong at most" => expected.most_wrong_guesses = number(value)?,
                _ => return Err(format!("`#> {key}` is no expectation")),
            }
        }
        require(expected.cause.as_deref() != Some(""), || "a failure needs its cause".to_owned())?;
        expected.files.extend([expected.name.clone()].into_iter().chain(after));
        Ok(expected)
    }

    /// Whether the case expects nothing on standard error.
    pub fn is_silent(&self) -> bool {
        self.cause.is_none() && self.said.is_empty()
    }

    pub fn check(&self, ran: &Ran) -> Result<(), String> {
        require(ran.status == self.status, || format!("the status is {}, not {}", ran.status, self.status))?;
        require(ran.bytes == self.output, || {
            let lines = |bytes: &[u8]| bytes.escape_ascii().to_string().replace("\\n", "\\n\n") + "\n";
            let (expected, found) = (lines(&self.output), lines(&ran.bytes));
            format!("the output differs\n{}", similar::TextDiff::from_lines(&expected, &found).unified_diff())
        })?;
        self.check_error(&ran.err)?;
        for text in &self.said {
            require(ran.err.contains(text), || format!("standard error lacks {text:?}"))?;
        }
        self.unsaid.iter().try_for_each(|text| require(!ran.err.contains(text), || format!("it says {text:?}")))
    }

    fn check_error(&self, messages: &str) -> Result<(), String> {
        let mut report = messages.lines().skip_while(|line| !line.starts_with("error: "));
        match (&self.cause, report.next()) {
            (None, None) => return Ok(()),
            (None, Some(_)) => return Err("an error needs `#> rejected:`, `#> fault:` or `#> limit:`".to_owned()),
            (Some(cause), found) => {
                require(found.is_some_and(|line| line.contains(cause)), || format!("the cause is not {cause:?}"))?;
            }
        }
        let Some(line) = self.line else { return Ok(()) };
        // An error inside a macro has two places: the call, and the line of the macro's body.
        let places = report.take_while(|text| !text.starts_with("error: "));
        let mut lines = places.filter_map(|text| text.split_once("--> ")?.1.split([':', ' ']).nth(1)?.parse().ok());
        require(lines.any(|found: u32| found == line), || format!("the error is not at line {line}"))
    }

    /// A run that fails may be interpreted, because the interpreter replays it in order to explain it, and so may `--sanitize`.
    fn is_exempt(&self) -> bool {
        self.cause.is_some() || self.options.iter().any(|option| option == "--sanitize")
    }

    pub fn must_be_native(&self) -> bool {
        !self.is_exempt() && self.most_interpreted == 0
    }

    /// Work that native code leaves to the interpreter is not native, and a wrong guess is slow, so a case must own
    /// up to both.
    pub fn check_statistics(&self, found: Option<Statistics>) -> Result<(), String> {
        let within = |count: Option<u64>, most: u64, key: &str| {
            let holds = self.is_exempt() || count.is_some_and(|count| count <= most);
            require(holds, || format!("the count is {count:?}, and `#> {key}:` allows {most}"))
        };
        within(found.map(|found| found.interpreted), self.most_interpreted, "interprets at most")?;
        within(found.map(|found| found.wrong_guesses), self.most_wrong_guesses, "guesses wrong at most")
    }
}

/// What `--stats` says.
#[derive(Clone, Copy)]
pub struct Statistics {
    pub interpreted: u64,
    wrong_guesses: u64,
    pub ran_natively: bool,
}

impl Statistics {
    /// Takes them off the end of standard error.
    pub fn take(ran: &mut Ran) -> Option<Statistics> {
        let text = ran.err.split_off(ran.err.rfind("dialect: ")?);
        let count = |name: &str| text.lines().find_map(|line| line.strip_prefix(name)?.parse().ok());
        Some(Statistics {
            interpreted: count("interpreted: ")?,
            wrong_guesses: count("wrong guesses: ")?,
            ran_natively: !text.contains("engine: interpreter\n"),
        })
    }
}
