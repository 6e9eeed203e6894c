//! Ending the program, its environment, and random numbers.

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
    "getenv secure_getenv" => c.string(c.arg(0)).map(|_| 0)?,
    "rand random" => c.random(),
    "srand srandom" => c.seed(c.arg(0)),
    // There is no command processor, so a command fails as it does where there is no shell.
    "system" => if c.arg(0) == 0 { 0 } else { c.string(c.arg(0)).map(|_| 127 << 8)? },
    "getpid" => 1,
];

pub(super) fn abort(why: String) -> Result<(), Stop> {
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
}
