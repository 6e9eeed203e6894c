//! The terminal's size, and its mode for single keys.

use std::mem::zeroed;

use libc::{STDIN_FILENO, STDOUT_FILENO, TCSANOW, termios};

use super::files::{input_is_ready, read_input};

/// The columns and lines of the terminal on standard output.
pub fn terminal_size() -> Option<(u32, u32)> {
    // SAFETY: zeros are a valid size, and this request fills in one such record.
    unsafe {
        let mut size: libc::winsize = zeroed();
        (libc::ioctl(STDOUT_FILENO, libc::TIOCGWINSZ, &mut size) == 0 && size.ws_col > 0)
            .then(|| (size.ws_col.into(), size.ws_row.into()))
    }
}

/// While it lives, keys arrive at once and are not echoed. Ctrl-C still works.
pub struct KeyMode {
    earlier: Option<termios>,
}

impl KeyMode {
    pub fn enter() -> KeyMode {
        // SAFETY: zeros are valid settings, and both calls take one live record.
        unsafe {
            let mut earlier: termios = zeroed();
            if libc::tcgetattr(STDIN_FILENO, &mut earlier) != 0 {
                return KeyMode { earlier: None };
            }
            let mut keys = earlier;
            keys.c_lflag &= !(libc::ICANON | libc::ECHO);
            (keys.c_cc[libc::VMIN], keys.c_cc[libc::VTIME]) = (1, 0);
            // Ctrl-Z and Ctrl-\ would leave the shell with these settings.
            (keys.c_cc[libc::VSUSP], keys.c_cc[libc::VQUIT]) = (libc::_POSIX_VDISABLE, libc::_POSIX_VDISABLE);
            libc::tcsetattr(STDIN_FILENO, TCSANOW, &keys);
            KeyMode { earlier: Some(earlier) }
        }
    }

    /// What has been typed since the last call. It never waits.
    pub fn typed(&self) -> Vec<u8> {
        let mut bytes = [0; 256];
        let count = if input_is_ready() { read_input(&mut bytes).unwrap_or(0) } else { 0 };
        bytes[..count].to_vec()
    }
}

impl Drop for KeyMode {
    fn drop(&mut self) {
        if let Some(earlier) = &self.earlier {
            // SAFETY: these are the settings that the terminal had.
            unsafe { libc::tcsetattr(STDIN_FILENO, TCSANOW, earlier) };
        }
    }
}
