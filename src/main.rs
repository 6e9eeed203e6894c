//! The `mipsc` command.

fn main() -> std::process::ExitCode {
    mipsc::command_line(std::env::args_os().collect()).into()
}
