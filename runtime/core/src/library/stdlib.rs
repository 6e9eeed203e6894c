//! Ending the program, random numbers and time.

use super::call::{Call, Function};
use crate::stop::{Fault, Stop};

/// How many earlier numbers glibc's generator keeps.
const RANDOM_DEGREE: usize = 31;

#[rustfmt::skip]
pub(super) static FUNCTIONS: &[Function] = functions![c;
    "atexit" => {
        let handler = c.arg(0);
        c.machine.services.library.exit_handlers.push(handler);
        0
    },
    // `exit` is in assembly, because it has to call each handler.
    "next.handler" => c.machine.services.library.exit_handlers.pop().unwrap_or(0),
    "_exit _Exit" => Err::<(), Stop>(Stop::Exit(c.arg(0) as u8))?,
    "abort" => abort("the program called `abort`".to_owned())?,
    "__stack_chk_fail" => abort("a store past the end of a local array has damaged the stack".to_owned())?,
    "__assert_fail" => {
        let [test, file] = [c.string(c.arg(0))?, c.string(c.arg(1))?].map(printable);
        abort(format!("the assertion `{test}` failed, at {file}:{}", c.arg(2)))?
    },
    // The program sees no environment, so that it runs alike everywhere.
    "getenv" => c.string(c.arg(0)).map(|_| 0)?,
    "rand random" => c.random(),
    "srand srandom" => c.seed(c.arg(0)),
    "time" => {
        let seconds = (c.machine.host.clock()? / 1000) as u32;
        if c.arg(0) == 0 { seconds } else { c.store_word(c.arg(0), seconds).map(|()| seconds)? }
    },
    "clock" => {
        let now = c.machine.host.clock()?;
        ((now - *c.machine.services.library.clock_start.get_or_insert(now)) * 1000) as u32
    },
    "gettimeofday" => c.store_time(c.arg(0), 1000)?,
    "clock_gettime" => c.store_time(c.arg(1), 1_000_000)?,
    "sleep" => c.sleep(c.arg(0).saturating_mul(1000))?,
    "usleep" => c.sleep(c.arg(0).div_ceil(1000))?,
];

fn abort(why: String) -> Result<(), Stop> {
    Err(Fault::Aborted(why).into())
}

fn printable(text: &[u8]) -> String {
    String::from_utf8_lossy(text)
        .chars()
        .take(200)
        .map(|character| if character.is_control() { ' ' } else { character })
        .collect()
}

impl Call<'_, '_> {
    /// Starts the sequence that glibc gives for `seed`.
    fn seed(&mut self, seed: u32) {
        let next = |last: &i32| Some((16807 * i64::from(*last)).rem_euclid(i32::MAX.into()) as i32);
        let numbers = &mut self.machine.services.library.random;
        *numbers = std::iter::successors(Some(seed.max(1) as i32), next)
            .take(RANDOM_DEGREE)
            .map(|number| number as u32)
            .collect();
        numbers.rotate_left(3);
        for _ in 0..10 * RANDOM_DEGREE {
            self.random();
        }
    }

    /// Each number is the sum of those 3 and 31 before it.
    fn random(&mut self) -> u32 {
        if self.machine.services.library.random.is_empty() {
            self.seed(1);
        }
        let numbers = &mut self.machine.services.library.random;
        let sum = numbers[RANDOM_DEGREE - 3].wrapping_add(numbers.pop_front().unwrap_or(0));
        numbers.push_back(sum);
        sum >> 1
    }

    /// Stores the time as seconds, and then the rest in units of which a millisecond has `scale`.
    fn store_time(&mut self, address: u32, scale: u32) -> Result<u32, Stop> {
        let now = self.machine.host.clock()?;
        self.store_word(address, (now / 1000) as u32)?;
        self.store_word(address.wrapping_add(4), (now % 1000) as u32 * scale).map(|()| 0)
    }

    fn sleep(&mut self, milliseconds: u32) -> Result<u32, Stop> {
        self.machine.host.sleep(milliseconds).map(|()| 0)
    }
}
