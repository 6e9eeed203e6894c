//! The tables by which exceptions unwind the stack. They say where functions lie, and where each call's landing pad is.

use gimli::{BaseAddresses, CieOrFde, EhFrame, Pointer, Reader, UnwindSection};
use mipsc_core::program::Area;

use super::{File, Section, section};
use crate::LandingPad;

/// The encodings of a field that is left out, and of one that is a LEB128 number.
const OMITTED: u8 = 0xff;
const VARIABLE_LENGTH: u8 = 0x01;

/// Adds the pads in the list of call sites that gcc and clang write for a function.
fn read_call_sites(mut table: Section, function: u64, pads: &mut Vec<LandingPad>) -> Option<()> {
    // The pads may be counted from somewhere other than the function's start, but no compiler does so.
    (table.read_u8().ok()? == OMITTED).then_some(())?;
    if table.read_u8().ok()? != OMITTED {
        table.read_uleb128().ok()?;
    }
    let encoding = table.read_u8().ok()?;
    let length = table.read_uleb128().ok()?;
    let mut sites = table.split(length.try_into().ok()?).ok()?;
    while !sites.is_empty() {
        let mut field = || {
            if encoding == VARIABLE_LENGTH { sites.read_uleb128_u32() } else { sites.read_u32() }.ok().map(u64::from)
        };
        let [start, size, pad] = [field()?, field()?, field()?];
        // This says what the pad does, which its own code shows.
        sites.read_uleb128().ok()?;
        let calls = Area::new(function + start, function + start + size);
        pads.extend((pad != 0).then_some(LandingPad { calls, address: (function + pad) as u32 }));
    }
    Some(())
}

/// Gives the landing pads in order, and adds to `functions`.
pub(super) fn read(file: &File, functions: &mut Vec<Area>) -> Vec<LandingPad> {
    let mut pads = Vec::new();
    let Some((address, bytes)) = section(file, ".eh_frame") else { return pads };
    let tables = section(file, ".gcc_except_table");
    let mut frames = EhFrame::from(bytes);
    frames.set_address_size(4);
    let bases = BaseAddresses::default().set_eh_frame(address);
    let mut entries = frames.entries(&bases);
    while let Ok(Some(entry)) = entries.next() {
        let CieOrFde::Fde(partial) = entry else { continue };
        let Ok(function) = partial.parse(EhFrame::cie_from_offset) else { continue };
        let start = function.initial_address() & u64::from(u32::MAX);
        functions.push(Area::new(start, start.saturating_add(function.len()).min(u32::MAX.into())));
        if let Some((Pointer::Direct(place), (first, mut table))) = function.lsda().zip(tables)
            && table.skip(place.wrapping_sub(first) as usize).is_ok()
        {
            read_call_sites(table, start, &mut pads);
        }
    }
    pads.sort_by_key(|pad| pad.calls.start);
    pads
}
