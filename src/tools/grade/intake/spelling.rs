//! File names that are not in UTF-8. Two names that differ must still differ once they are text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, IBM866, WINDOWS_1252};

/// The encoding of the names in one folder or zip.
pub struct Spelling(&'static Encoding);

impl Spelling {
    /// Guesses from all the names together, since one alone is too short to tell much.
    pub fn of<'a>(names: impl Iterator<Item = &'a [u8]>) -> Spelling {
        let foreign: Vec<&[u8]> = names.filter(|name| str::from_utf8(name).is_err()).collect();
        let sample = foreign.join(&b'\n');
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&sample, true);
        let guess = detector.guess(None, Utf8Detection::Deny);
        let loses_nothing = *guess.encode(&guess.decode_without_bom_handling(&sample).0).0 == *sample;
        Spelling(if loses_nothing { guess } else { WINDOWS_1252 })
    }

    /// Whether it is one in which Windows writes a zip's names. For Latin letters it uses those of DOS, which
    /// the detector does not know.
    pub fn suits_a_zip(&self) -> bool {
        !self.0.is_single_byte() || self.0 == IBM866
    }

    pub fn decode(&self, name: &[u8]) -> String {
        str::from_utf8(name).map_or_else(|_| self.0.decode_without_bom_handling(name).0.into_owned(), str::to_owned)
    }
}
