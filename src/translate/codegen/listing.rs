//! Cranelift's IR with the MIPS line that each part comes from.

use std::fmt::Write;

use cranelift_codegen::ir as clif;
use mipsc_core::program::Program;

use super::origins::Origins;

pub fn annotated(function: &clif::Function, origins: &Origins, program: &Program) -> String {
    let (mut text, mut shown) = (String::new(), None);
    for line in function.display().to_string().lines() {
        let located = line.strip_prefix('@').and_then(|rest| rest.split_once(' '));
        let Some((position, instruction)) = located else {
            text += &format!("{line}\n");
            continue;
        };
        let address = usize::from_str_radix(position, 16).ok().and_then(|position| origins.addresses.get(position));
        if let Some(place) =
            address.and_then(|&address| program.places_of(address).next()).filter(|&place| shown != Some(place))
        {
            let _ = writeln!(text, "    ; {}: {}", program.describe(place), place.text);
            shown = Some(place);
        }
        let _ = writeln!(text, "    {}", instruction.trim());
    }
    text
}
