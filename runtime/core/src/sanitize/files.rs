//! A descriptor of −1, which means that the file could not be opened.

use crate::host::Errno;
use crate::isa::Reg;
use crate::library::error_text;
use crate::machine::Machine;
use crate::program::printable;
use crate::service_state::FailedOpen;
use crate::services;
use crate::warning::{Check, Note, Warning};

fn tip(FailedOpen { name, flags, errno }: &FailedOpen) -> String {
    match *errno {
        _ if name.ends_with(b"\n") => {
            "the name ends in the newline that service 8 read: store a 0 over that first".to_owned()
        }
        Errno::INVALID => format!("the flags in $a1 were {flags}; 0 reads a file, 1 writes it and 9 appends to it"),
        Errno::BUSY => "a file must be closed, with service 16, before it is opened again".to_owned(),
        Errno::NO_SUCH_FILE => {
            "a name is looked for from the folder where mipsc was started; test for −1 after service 13".to_owned()
        }
        _ => "test for −1 after service 13".to_owned(),
    }
}

/// The warning for the service at `pc`, if it reads or writes a file that failed to open. `$a0` was `made` there.
pub(super) fn check_descriptor(machine: &Machine, pc: u32, service: u32, made: u32) -> Option<Warning> {
    let is_transfer = matches!(service, services::READ_FILE | services::WRITE_FILE);
    let failed =
        machine.services.failed_open.as_ref().filter(|_| is_transfer && machine.memory.get(Reg::A0) as i32 == -1)?;
    let name: String = String::from_utf8_lossy(&failed.name).chars().take(200).collect();
    let why = error_text(failed.errno.0.into()).to_lowercase();
    let message = format!("the descriptor is −1, because \"{}\" could not be opened: {why}", printable(&name));
    let note = Note::at(machine.program, made, "the −1 comes from here");
    Some(Warning::at(machine.program, pc, Check::FailedOpen, message)?.tip(tip(failed)).note(note))
}
