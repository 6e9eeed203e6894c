//! The services that `syscall` runs: one implementation, for both engines.
//!
//! A service reads and writes the registers that its [`Service`] row names, and no others, so
//! native code needs to exchange only those. It checks guest memory before it takes any input.

mod console;
mod dialogs;
mod files;
mod numbers;
pub mod random;
mod time;

pub use crate::linux::may_run_handler;
pub use numbers::{java_double, java_float};

use crate::dialect::{GENERAL_LIBRARY_CALL, LINUX_CALLS, SIMPLE_LIBRARY_CALL};
use crate::isa::{Reg, RegSet};
use crate::machine::Machine;
use crate::stop::{Fault, Stop};
use crate::{library, linux};

pub struct Service {
    pub number: u32,
    pub reads: RegSet,
    pub writes: RegSet,
    pub writes_memory: bool,
    pub description: &'static str,
    pub(crate) run: fn(&mut Machine) -> Result<(), Stop>,
}

const fn row(
    number: u32,
    reads: &[Reg],
    writes: &[Reg],
    run: fn(&mut Machine) -> Result<(), Stop>,
    description: &'static str,
) -> Service {
    Service { number, reads: RegSet::of(reads), writes: RegSet::of(writes), writes_memory: false, description, run }
}

const fn storing(service: Service) -> Service {
    Service { writes_memory: true, ..service }
}

pub const PRINT_INT: u32 = 1;
pub const PRINT_STRING: u32 = 4;
pub const READ_STRING: u32 = 8;
pub const SBRK: u32 = 9;
pub const EXIT: u32 = 10;
pub const PRINT_CHAR: u32 = 11;
pub const READ_CHAR: u32 = 12;
pub const READ_FILE: u32 = 14;
pub const WRITE_FILE: u32 = 15;
pub const EXIT_WITH_STATUS: u32 = 17;
pub const RANDOM_INT: u32 = 41;
pub const RANDOM_BELOW: u32 = 42;
pub const STRING_DIALOG: u32 = 54;
/// The services for random numbers. Each also reads and writes the register of the stream that it uses.
pub const RANDOM: std::ops::RangeInclusive<u32> = 40..=44;

const V0: Reg = Reg::V0;
const V1: Reg = Reg::V1;
const A0: Reg = Reg::A0;
const A1: Reg = Reg::A1;
const A2: Reg = Reg::A2;
const A3: Reg = Reg::A3;
const F0: Reg = Reg::float(0);
const F1: Reg = Reg::float(1);
const F2: Reg = Reg::float(2);
const F3: Reg = Reg::float(3);
const F12: Reg = Reg::float(12);
const F13: Reg = Reg::float(13);
const F14: Reg = Reg::float(14);
const F15: Reg = Reg::float(15);

#[rustfmt::skip]
pub static SERVICES: &[Service] = &[
    row(PRINT_INT, &[A0], &[], |m| m.print_int(m.memory.get(A0)), "Print `$a0` in decimal"),
    row(2, &[F12], &[], |m| m.print_float(), "Print the float in `$f12`"),
    row(3, &[F12, F13], &[], |m| m.print_double(), "Print the double in `$f12`"),
    row(PRINT_STRING, &[A0], &[], |m| m.print_string(m.memory.get(A0)), "Print the string at `$a0`"),
    row(5, &[], &[V0], |m| m.read_int(), "Read an integer into `$v0`"),
    row(6, &[], &[F0], |m| m.read_float(), "Read a float into `$f0`"),
    row(7, &[], &[F0, F1], |m| m.read_double(), "Read a double into `$f0`"),
    storing(row(READ_STRING, &[A0, A1], &[], |m| m.read_string(), "Read a line into the buffer at `$a0`, of size `$a1`")),
    row(SBRK, &[A0], &[V0], |m| m.move_break(), "Take `$a0` bytes of heap; their address is in `$v0`"),
    row(EXIT, &[], &[], |m| m.exit(0), "Exit with status 0"),
    row(PRINT_CHAR, &[A0], &[], |m| m.print_char(m.memory.get(A0)), "Print the low byte of `$a0`"),
    row(READ_CHAR, &[], &[V0], |m| m.read_char(), "Read a character into `$v0`"),
    row(13, &[A0, A1, A2], &[V0], |m| m.open_file(), "Open the file named at `$a0` with flags `$a1`; the descriptor or −1 is in `$v0`"),
    storing(row(READ_FILE, &[A0, A1, A2], &[V0], |m| m.read_file(), "Read up to `$a2` bytes from descriptor `$a0` to `$a1`; the count or −1 is in `$v0`")),
    row(WRITE_FILE, &[A0, A1, A2], &[V0], |m| m.write_file(), "Write `$a2` bytes at `$a1` to descriptor `$a0`; the count or −1 is in `$v0`"),
    row(16, &[A0], &[V0], |m| m.close_file(), "Close descriptor `$a0`"),
    row(EXIT_WITH_STATUS, &[A0], &[], |m| m.exit(m.memory.get(A0) as u8), "Exit with status `$a0`"),
    row(30, &[], &[A0, A1], |m| m.read_clock(), "Milliseconds since 1970: low word in `$a0`, high in `$a1`"),
    row(31, &[A0, A1, A2, A3], &[], |m| m.play_note(false), "Start a note: pitch `$a0`, for `$a1` milliseconds, on instrument `$a2`, at volume `$a3`. It is heard only on the page"),
    row(32, &[A0], &[], |m| m.sleep(m.memory.get(A0)), "Sleep for `$a0` milliseconds"),
    row(33, &[A0, A1, A2, A3], &[], |m| m.play_note(true), "The same, and wait for its end"),
    row(34, &[A0], &[], |m| m.print(format!("{:#010x}", m.memory.get(A0))), "Print `$a0` in hexadecimal"),
    row(35, &[A0], &[], |m| m.print(format!("{:032b}", m.memory.get(A0))), "Print `$a0` in binary"),
    row(36, &[A0], &[], |m| m.print(m.memory.get(A0).to_string()), "Print `$a0` unsigned"),
    row(40, &[A0, A1], &[], |m| m.set_seed(), "Seed random stream `$a0` with `$a1`"),
    row(RANDOM_INT, &[A0], &[A0], |m| m.random_int(), "A random integer from stream `$a0`, into `$a0`"),
    row(RANDOM_BELOW, &[A0, A1], &[A0], |m| m.random_below(), "A random integer from 0 to `$a1` − 1, into `$a0`"),
    row(43, &[A0], &[F0], |m| m.random_float(), "A random float below 1, into `$f0`"),
    row(44, &[A0], &[F0, F1], |m| m.random_double(), "A random double below 1, into `$f0`"),
    row(50, &[A0], &[A0], |m| m.confirm_dialog(), "Ask the question at `$a0`; `$a0` is 0 for yes, 1 for no, 2 for cancel"),
    row(51, &[A0], &[A0, A1], |m| m.int_dialog(), "Ask for an integer, into `$a0`; the status is in `$a1`"),
    row(52, &[A0], &[F0, A1], |m| m.float_dialog(), "Ask for a float, into `$f0`; the status is in `$a1`"),
    row(53, &[A0], &[F0, F1, A1], |m| m.double_dialog(), "Ask for a double, into `$f0`; the status is in `$a1`"),
    storing(row(STRING_DIALOG, &[A0, A1, A2], &[A1], |m| m.string_dialog(), "Ask for a string, into the buffer at `$a1` of size `$a2`; the status is in `$a1`")),
    row(55, &[A0], &[], |m| m.message(|_| Ok(())), "Show the message at `$a0`"),
    row(56, &[A0, A1], &[], |m| m.message(|m| m.print_int(m.memory.get(A1))), "Show a message and the integer `$a1`"),
    row(57, &[A0, F12], &[], |m| m.message(|m| m.print_float()), "Show a message and the float `$f12`"),
    row(58, &[A0, F12, F13], &[], |m| m.message(|m| m.print_double()), "Show a message and the double `$f12`"),
    row(59, &[A0, A1], &[], |m| m.message(|m| m.print_string(m.memory.get(A1))), "Show a message and the string at `$a1`"),
    storing(row(SIMPLE_LIBRARY_CALL, &[V1, A0, A1, A2, A3], &[V0, V1], library::call, "Run function `$v1` of the C library")),
    storing(row(GENERAL_LIBRARY_CALL, &[V1, A0, A1, A2, A3, Reg::SP, F12, F13, F14, F15], &[V0, V1, F0, F1, F2, F3], library::call,
        "Run function `$v1` of the C library, with arguments on the stack or real ones")),
];

impl Service {
    /// Whether it may read or write guest memory. Those that only wait may show the display meanwhile.
    pub fn reaches_memory(&self) -> bool {
        !matches!(self.number, 1..=3 | 5..=7 | SBRK..=READ_CHAR | EXIT_WITH_STATUS | 30 | 34..=36 | 40..=44)
    }

    /// Whether it is only for the C library's stubs, and so exists only in a program that has them.
    pub fn is_for_library(&self) -> bool {
        matches!(self.number, SIMPLE_LIBRARY_CALL | GENERAL_LIBRARY_CALL)
    }
}

pub fn find(number: u32) -> Option<&'static Service> {
    if LINUX_CALLS.contains(&number) {
        return Some(linux::find(number));
    }
    SERVICES.binary_search_by_key(&number, |service| service.number).ok().map(|position| &SERVICES[position])
}

/// The services that a `syscall` may run, given its number if that is known.
pub fn possible(number: Option<u32>) -> impl Iterator<Item = &'static Service> {
    let all = number.is_none().then(|| SERVICES.iter().chain([&linux::ANY_CALL]));
    number.and_then(find).into_iter().chain(all.into_iter().flatten())
}

/// Whether a service does nothing but end the run.
pub fn is_exit(number: u32) -> bool {
    matches!(number, EXIT | EXIT_WITH_STATUS | linux::EXIT | linux::EXIT_GROUP)
}

impl Machine<'_> {
    /// Runs the service whose number is in `$v0`.
    pub fn syscall(&mut self) -> Result<(), Stop> {
        let number = self.memory.get(V0);
        let service = find(number).filter(|_| self.rules.has_service(number));
        let service = service.or_else(|| self.program.executable.map(|_| linux::find(number)));
        (service.ok_or(Fault::UnknownService(number))?.run)(self)
    }

    /// Stores a service's result in guest memory. What lies before a bad address is stored, as a handler can see.
    fn deliver(&mut self, address: u32, bytes: &[u8]) -> Result<(), Stop> {
        self.services.stored = (address, bytes.len());
        let result = self.write(address, bytes);
        if let Err(Stop::Fault(Fault::Unmapped { address: bad, .. })) = result {
            let stored = bytes.get(..bad.wrapping_sub(address) as usize).unwrap_or_default();
            self.services.stored.1 = stored.len();
            self.write(address, stored)?;
        }
        result
    }

    /// Fails now, before any input is taken, if a buffer does not start in writable memory.
    fn check_buffer(&mut self, address: u32, size: i32) -> Result<(), Stop> {
        self.writable(address, usize::from(size > 0)).map(|_| ())
    }

    fn move_break(&mut self) -> Result<(), Stop> {
        let (heap, old) = (self.program.layout.heap, self.services.heap_break);
        let requested = self.memory.get(A0) as i32;
        let wanted = i64::from(old) + i64::from(requested);
        let new = if self.rules.heap_is_exact { wanted.max(heap.start as i64) } else { wanted + 3 & !3 } as u64;
        if (requested < 0 && !self.rules.heap_is_exact) || new > self.heap_limit() {
            return Err(Fault::HeapExhausted { requested }.into());
        }
        self.set_break(new)?;
        self.memory.set(V0, old);
        Ok(())
    }

    pub(crate) fn exit(&mut self, status: u8) -> Result<(), Stop> {
        library::flush(self).and(Err(Stop::Exit(status)))
    }
}
