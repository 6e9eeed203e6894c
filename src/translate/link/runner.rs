//! Linking without a linker. Translated code needs no relocation, so a ready-made runner can load it as it is.

use std::io::Write;
use std::path::Path;

use mipsc_native::{image, os};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::error::Error;
use crate::files::Scratch;

static RUNNER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runner"));

/// The contents of a symbol's section, from that symbol on.
fn bytes_from<'a>(object: &object::File<'a>, name: &str) -> Option<&'a [u8]> {
    // Mach-O puts an underscore before each name.
    let symbol = object.symbol_by_name(name).or_else(|| object.symbol_by_name(&format!("_{name}")))?;
    let section = object.section_by_index(symbol.section_index()?).ok()?;
    section.data().ok()?.get((symbol.address() - section.address()) as usize..)
}

fn payload(object: &[u8]) -> Option<Vec<u8>> {
    let object = object::File::parse(object).ok()?;
    image::payload(bytes_from(&object, "mipsc_image")?, bytes_from(&object, "mipsc_code")?)
}

/// Makes the executable `name` in `folder`.
pub fn join(object: &[u8], is_static: bool, folder: &Scratch, name: &Path) -> Result<(), Error> {
    if is_static && env!("MIPSC_RUNNER_IS_STATIC") == "false" {
        return Err(Error::NoLinker("`--static` needs one, as this mipsc's runner uses shared libraries".to_owned()));
    }
    let payload =
        payload(object).ok_or_else(|| Error::Internal("the object lacks its code or its image".to_owned()))?;
    os::payload::attach(RUNNER, payload)
        .and_then(|joined| os::create_executable(&folder.path().join(name))?.write_all(&joined))
        .map_err(|error| folder.unwritable(error))
}
