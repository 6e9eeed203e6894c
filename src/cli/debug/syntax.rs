//! A line of the prompt as a command, in any of the forms that gdb, mipsy and SPIM have.

use super::help::Command;

/// The first word of some text, and the rest.
pub fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (word, rest.trim_start())
}

/// A command's full name, what follows a `/` after it, and its operands. Forms of two words become the usual ones.
pub fn parse(line: &str) -> Result<(&'static str, &str, &str), String> {
    let (word, rest) = split_word(line);
    let ((word, format), (second, after)) = (word.split_once('/').unwrap_or((word, "")), split_word(rest));
    if matches!(word, "info" | "i") {
        return match second {
            _ if !second.is_empty() && ("breakpoints".starts_with(second) || "watchpoints".starts_with(second)) => {
                Ok(("break", "", ""))
            }
            _ if !second.is_empty() && "registers".starts_with(second) => {
                Ok((if after.is_empty() { "registers" } else { "print" }, "", after))
            }
            "stack" => Ok(("backtrace", "", "")),
            "frame" => Ok(("stack", "", "1")),
            "display" => Ok(("display", "", "")),
            _ => Err("`info` takes `breakpoints`, `display`, `frame`, `registers` or `stack`".to_owned()),
        };
    }
    let name = Command::named(word).ok_or_else(|| format!("there is no command `{word}`; try `help`"))?.name();
    Ok(match (name, second) {
        // In mipsy, `d` alone disassembles. It should not delete everything.
        ("delete", "") if word == "d" => ("disassemble", "", ""),
        ("step", "back" | "b") => ("back", "", after),
        ("print", "all") => ("registers", "", ""),
        ("break" | "watch", "list") => ("break", "", ""),
        ("break" | "watch", _) if !after.is_empty() && split_word(after).0 != "if" => match second {
            "insert" | "ins" | "in" | "i" | "add" => (name, "", after),
            "temporary" | "temp" | "tmp" => ("tbreak", "", after),
            "remove" | "delete" | "del" | "rm" | "r" => ("delete", "", after),
            "enable" | "e" => ("enable", "", after),
            "disable" | "d" => ("disable", "", after),
            _ => (name, "", rest),
        },
        _ => (name, format, rest),
    })
}
