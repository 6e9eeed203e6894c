//! The `mipsc` command.

#[global_allocator]
static ALLOCATOR: mipsc_native::os::Allocator = mipsc_native::os::Allocator;

fn main() -> std::process::ExitCode {
    mipsc::command_line(std::env::args_os().collect()).into()
}
