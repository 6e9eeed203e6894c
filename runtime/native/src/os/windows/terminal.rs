//! The console's size, and its single keys.

use std::io;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{
    CONSOLE_SCREEN_BUFFER_INFO, GetConsoleScreenBufferInfo, GetNumberOfConsoleInputEvents, INPUT_RECORD, KEY_EVENT,
    ReadConsoleInputW,
};

/// The columns and lines of the console on standard output.
pub fn terminal_size() -> Option<(u32, u32)> {
    let mut info = CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: the call fills in one live record, and fails for a handle that is not a console's.
    let is_console = unsafe { GetConsoleScreenBufferInfo(io::stdout().as_raw_handle(), &mut info) } != 0;
    let window = info.srWindow;
    is_console.then(|| ((window.Right - window.Left + 1) as u32, (window.Bottom - window.Top + 1) as u32))
}

/// The console echoes and edits only during a read of a line, so there is no mode to change.
pub struct KeyMode;

impl KeyMode {
    pub fn enter() -> KeyMode {
        KeyMode
    }

    /// What has been typed since the last call, as UTF-8. It never waits.
    pub fn typed(&self) -> Vec<u8> {
        let (console, mut records, mut count) = (io::stdin().as_raw_handle(), [INPUT_RECORD::default(); 64], 0);
        // SAFETY: the pointer and the size describe one live array, and the read waits only if there is no event.
        let has_read = unsafe {
            GetNumberOfConsoleInputEvents(console, &mut count) != 0
                && count > 0
                && ReadConsoleInputW(console, records.as_mut_ptr(), records.len() as u32, &mut count) != 0
        };
        let keys = records.iter().take(if has_read { count as usize } else { 0 });
        let units = keys.filter(|record| u32::from(record.EventType) == KEY_EVENT).filter_map(|record| {
            // SAFETY: the record's type says which field of each union is in use.
            let (key, unit) = unsafe { (record.Event.KeyEvent, record.Event.KeyEvent.uChar.UnicodeChar) };
            (key.bKeyDown != 0 && unit != 0).then_some(unit)
        });
        String::from_utf16_lossy(&units.collect::<Vec<u16>>()).into_bytes()
    }
}
