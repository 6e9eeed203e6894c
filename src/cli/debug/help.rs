//! The prompt's commands, with the spellings that gdb, mipsy and SPIM have for them.

pub struct Command {
    pub usage: &'static str,
    pub aliases: &'static [&'static str],
    pub description: &'static str,
}

const fn command(usage: &'static str, aliases: &'static [&'static str], description: &'static str) -> Command {
    Command { usage, aliases, description }
}

#[rustfmt::skip]
pub static COMMANDS: &[Command] = &[
    command("run", &["r"], "Go on from here, or start again if the program has ended"),
    command("continue", &["c", "cont"], "Go on to the next breakpoint or watchpoint"),
    command("step [N]", &["s"], "Run one instruction of the source, or N, and show what changed"),
    command("stepi [N]", &["si"], "Run one basic instruction"),
    command("next [N]", &["n", "ni", "nexti"], "Step, but run a call to its end"),
    command("finish", &["fin"], "Run until this routine returns"),
    command("back [N]", &["rs", "reverse-step"], "Undo one instruction of the source, or N"),
    command("backi [N]", &["rsi", "reverse-stepi"], "Undo one basic instruction"),
    command("reverse-continue", &["rc"], "Go back to the last breakpoint, or to just before the last watched write"),
    command("reset", &["re", "start", "reinitialize"], "Go back to the start, for a new run"),
    command("break PLACE [if CONDITION]", &["b", "bp", "br", "brk", "breakpoint"], "Pause at a label, a LINE or a FILE:LINE; with no place, list the breakpoints"),
    command("tbreak PLACE", &["tb"], "Pause there once"),
    command("watch WHAT [if CONDITION]", &["w", "wa", "wp", "watchpoint"], "Pause at each write to a register, a label, an element or an address"),
    command("rwatch WHAT [if CONDITION]", &[], "Pause at each read of it"),
    command("awatch WHAT [if CONDITION]", &[], "Pause at each read or write"),
    command("delete [NUMBER]", &["del", "d", "clear"], "Remove a breakpoint or a watchpoint, or all of them"),
    command("disable [NUMBER]", &[], "Turn one off"),
    command("enable [NUMBER]", &["en"], "Turn one on again"),
    command("print[/FORMAT] EXPRESSION", &["p"], "Show a value, such as $t0, total, grid[3], *$sp or $a0 == 7"),
    command("display[/FORMAT] EXPRESSION", &[], "Show a value after each move; with none, show them all"),
    command("undisplay [NUMBER]", &[], "Stop showing one, or all of them"),
    command("examine[/COUNT FORMAT] ADDRESS", &["x", "e", "ex", "dump"], "Show memory"),
    command("set WHAT = EXPRESSION", &[], "Change a register or memory"),
    command("registers", &["reg", "regs", "print_all_regs"], "Show the registers; * marks those that the last command changed"),
    command("backtrace", &["bt", "where"], "Show the calls in progress"),
    command("stack [N]", &["frames"], "Show the words of each frame, or of the innermost N, and which registers were saved there"),
    command("context [N]", &["ctx", "list", "l"], "Show the source around this line"),
    command("disassemble [PLACE]", &["dis", "disas", "disasm", "dec", "decompile"], "Show the basic instructions"),
    command("encoding [PLACE]", &["fields"], "Show the fields of the machine words of this line, or of another"),
    command("labels", &["ls", "las", "lbls", "label", "la", "lbl", "print_symbols"], "Show the labels and their addresses"),
    command("picture [FILE.png]", &["screenshot"], "Show the bitmap display as it is now, or save it"),
    command("load [FILES]", &["read", "file"], "Assemble these files, or the same ones again"),
    command("help [COMMAND]", &["h", "?"], "Show this list, or the other spellings of a command"),
    command("quit", &["q", "exit"], "Leave"),
];

impl Command {
    pub fn name(&self) -> &'static str {
        self.usage.split([' ', '[']).next().unwrap_or_default()
    }

    /// The command with this name or alias, or else the only one whose name starts so.
    pub fn named(word: &str) -> Option<&'static Command> {
        let exact = COMMANDS.iter().find(|command| command.name() == word || command.aliases.contains(&word));
        let mut starting = COMMANDS.iter().filter(|command| command.name().starts_with(word));
        exact.or_else(|| starting.next().filter(|_| starting.next().is_none()))
    }
}

pub fn help(topic: &str) -> String {
    let line = |command: &Command| format!("  {:32}{}\n", command.usage, command.description);
    match Command::named(topic) {
        Some(command) if command.aliases.is_empty() => line(command),
        Some(command) => format!("{}  Also: {}", line(command), command.aliases.join(", ")),
        None => {
            COMMANDS.iter().map(line).collect::<String>()
                + "A FORMAT is d, x, u, t (binary) or c, with b, h or w for a size, or f (float), g (double) or s (string)."
        }
    }
}
