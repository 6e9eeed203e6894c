//! Linux's system calls, for one process that is alone: it has no children, no threads and no network.
//!
//! They follow the o32 convention. The number is in `$v0`, and the arguments are in `$a0` to `$a3` and then from
//! `16($sp)`. The result comes back in `$v0`, and `$a3` says whether it is an `errno`. Each call reaches the world
//! through the host, so it is journalled and limited as any service is. To add one, add a row in [`table`].

mod call;
mod descriptors;
mod folders;
mod memory;
mod process;
mod signals;
mod start;
mod status;
mod table;
mod time;

pub use signals::may_run_handler;
pub(crate) use start::start;
pub(crate) use table::{ANY_CALL, EXIT, EXIT_GROUP, find};

use crate::machine::Machine;

/// Names the last call that the program was refused, since that may be why it has failed.
pub(crate) fn refusal(machine: &Machine) -> Option<String> {
    let number = machine.services.linux.as_ref()?.refused?;
    let (name, what) = match number.wrapping_sub(4000) {
        2 => ("fork", "processes"),
        11 => ("execve", "processes"),
        42 => ("pipe", "processes"),
        328 => ("pipe2", "processes"),
        120 => ("clone", "processes or threads"),
        435 => ("clone3", "processes or threads"),
        102 => ("socketcall", "network"),
        183 => ("socket", "network"),
        184 => ("socketpair", "network"),
        27 => ("alarm", "timers"),
        104 => ("setitimer", "timers"),
        _ => return Some(format!("the program made system call {number}, which mipsc does not have, and got ENOSYS")),
    };
    Some(format!("the program called `{name}`, and got ENOSYS: mipsc gives it no {what}"))
}
