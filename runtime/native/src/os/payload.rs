//! How a program is attached to a copy of the runner, and how the runner finds it again.

pub use format::{attach, find};

/// Linux and Windows ignore whatever follows an executable. So the payload goes there, and then its size.
#[cfg(not(target_os = "macos"))]
mod format {
    use std::fs::File;
    use std::io::{self, Read, Seek, SeekFrom};

    const MARK: [u8; 8] = *b"mipsc\0\0\0";

    pub fn attach(runner: &[u8], payload: Vec<u8>) -> io::Result<Vec<u8>> {
        Ok([runner, &payload, &(payload.len() as u64).to_le_bytes(), &MARK].concat())
    }

    /// The payload of the executable that is running, if it has one.
    pub fn find() -> io::Result<Option<Vec<u8>>> {
        let (mut file, mut size, mut mark) = (File::open(std::env::current_exe()?)?, [0; 8], [0; 8]);
        let end = file.seek(SeekFrom::End(-16))?;
        file.read_exact(&mut size).and_then(|()| file.read_exact(&mut mark))?;
        let Some(start) = end.checked_sub(u64::from_le_bytes(size)).filter(|_| mark == MARK) else { return Ok(None) };
        let mut payload = vec![0; (end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut payload).map(|()| Some(payload))
    }
}

/// macOS runs only signed code, and bytes after the signature would spoil it. So the payload becomes
/// a section, and the whole is signed again, ad hoc.
#[cfg(target_os = "macos")]
mod format {
    use std::io;

    const SECTION: &str = "mipsc";

    pub fn attach(runner: &[u8], payload: Vec<u8>) -> io::Result<Vec<u8>> {
        let mut joined = Vec::new();
        let file = libsui::Macho::from(runner.to_vec()).and_then(|file| file.write_section(SECTION, payload));
        file.and_then(|file| file.build_and_sign(&mut joined)).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(joined)
    }

    /// The payload of the executable that is running, if it has one.
    pub fn find() -> io::Result<Option<Vec<u8>>> {
        Ok(libsui::find_section(SECTION)?.map(<[u8]>::to_vec))
    }
}
