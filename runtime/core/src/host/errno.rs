//! Why a request failed, as the program is told.

/// A value of `errno`, as Linux numbers them on MIPS.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Errno(pub u8);

impl Errno {
    pub const NOT_PERMITTED: Errno = Errno(1);
    pub const NO_SUCH_FILE: Errno = Errno(2);
    pub const NO_SUCH_PROCESS: Errno = Errno(3);
    pub const INPUT_OUTPUT: Errno = Errno(5);
    pub const BAD_DESCRIPTOR: Errno = Errno(9);
    pub const NOT_A_SOCKET: Errno = Errno(95);
    pub const NO_CHILD: Errno = Errno(10);
    pub const TRY_AGAIN: Errno = Errno(11);
    pub const NO_MEMORY: Errno = Errno(12);
    pub const DENIED: Errno = Errno(13);
    pub const BAD_ADDRESS: Errno = Errno(14);
    pub const BUSY: Errno = Errno(16);
    pub const EXISTS: Errno = Errno(17);
    pub const OTHER_DEVICE: Errno = Errno(18);
    pub const NO_DEVICE: Errno = Errno(19);
    pub const NOT_A_FOLDER: Errno = Errno(20);
    pub const IS_A_FOLDER: Errno = Errno(21);
    pub const INVALID: Errno = Errno(22);
    pub const TOO_MANY_FILES: Errno = Errno(24);
    pub const NOT_A_TERMINAL: Errno = Errno(25);
    pub const FILE_TOO_LARGE: Errno = Errno(27);
    pub const NO_SPACE: Errno = Errno(28);
    pub const CANNOT_SEEK: Errno = Errno(29);
    pub const READ_ONLY: Errno = Errno(30);
    pub const BROKEN_PIPE: Errno = Errno(32);
    pub const DOMAIN: Errno = Errno(33);
    pub const RANGE: Errno = Errno(34);
    pub const NAME_TOO_LONG: Errno = Errno(78);
    pub const OVERFLOW: Errno = Errno(79);
    pub const BAD_CHARACTER: Errno = Errno(88);
    pub const NO_SUCH_CALL: Errno = Errno(89);
    pub const LINK_LOOP: Errno = Errno(90);
    pub const NOT_EMPTY: Errno = Errno(93);
    pub const TIMED_OUT: Errno = Errno(145);
}

impl From<std::io::ErrorKind> for Errno {
    fn from(kind: std::io::ErrorKind) -> Errno {
        use std::io::ErrorKind::*;
        match kind {
            NotFound => Errno::NO_SUCH_FILE,
            OutOfMemory => Errno::NO_MEMORY,
            PermissionDenied => Errno::DENIED,
            ResourceBusy | ExecutableFileBusy => Errno::BUSY,
            AlreadyExists => Errno::EXISTS,
            CrossesDevices => Errno::OTHER_DEVICE,
            NotADirectory => Errno::NOT_A_FOLDER,
            IsADirectory => Errno::IS_A_FOLDER,
            DirectoryNotEmpty => Errno::NOT_EMPTY,
            InvalidInput => Errno::INVALID,
            FileTooLarge => Errno::FILE_TOO_LARGE,
            StorageFull | QuotaExceeded => Errno::NO_SPACE,
            NotSeekable => Errno::CANNOT_SEEK,
            ReadOnlyFilesystem => Errno::READ_ONLY,
            BrokenPipe => Errno::BROKEN_PIPE,
            InvalidFilename => Errno::NAME_TOO_LONG,
            _ => Errno::INPUT_OUTPUT,
        }
    }
}
