//! Random streams, bit for bit as `java.util.Random` documents them.

use std::ops::Range;

use super::{A0, A1, F0};
use crate::isa::Reg;
use crate::machine::Machine;
use crate::service_state::Streams;
use crate::stop::{Fault, Stop};

/// A stream's state steps to `state * MULTIPLIER + INCREMENT`. Java's 48 bits are kept at the top of
/// the 64, so that a draw is one shift and needs no mask.
pub const MULTIPLIER: u64 = 0x5_deec_e66d;
pub const INCREMENT: u64 = 11 << UNUSED_BITS;
const UNUSED_BITS: u32 = 16;

/// A program that forgets to set `$a0` may name a new stream at each draw, which would use ever more
/// memory. Past this many streams, all new ids share one.
const MOST_STREAMS: usize = 1 << 20;

pub(crate) fn split_mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

fn seeded(seed: u64) -> u64 {
    (seed ^ MULTIPLIER) << UNUSED_BITS
}

/// Java's first draws from neighbouring seeds are alike, so the seed is mixed first.
fn first_state(seed: u64, id: u32) -> u64 {
    seeded(split_mix(split_mix(seed).wrapping_add(id.into())))
}

fn next(state: &mut u64, bits: u32) -> u32 {
    *state = state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
    (*state >> (64 - bits)) as u32
}

fn next_below(state: &mut u64, bound: u32) -> u32 {
    if bound.is_power_of_two() {
        return (u64::from(bound) * u64::from(next(state, 31)) >> 31) as u32;
    }
    loop {
        let draw = next(state, 31);
        if draw - draw % bound + (bound - 1) <= i32::MAX as u32 {
            return draw % bound;
        }
    }
}

impl Machine<'_> {
    pub(crate) fn seed_streams(&mut self, seed: Option<u64>) -> Result<(), Stop> {
        self.services.streams.is_seeded = seed.is_some();
        let seed = seed.map_or_else(|| self.host.entropy(), Ok)?;
        self.services.streams.seed = seed;
        for (id, register) in (0..).map_while(|id| Some((id, Reg::stream(id)?))) {
            self.memory.set_long(register, first_state(seed, id));
        }
        Ok(())
    }

    fn with_stream<T>(&mut self, draw: impl FnOnce(&mut u64) -> T) -> T {
        let id = self.memory.get(A0);
        let Some(register) = Reg::stream(id) else {
            let Streams { states, seed, .. } = &mut self.services.streams;
            let id = if states.len() < MOST_STREAMS || states.contains_key(&id) { id } else { 0 };
            return draw(states.entry(id).or_insert_with(|| first_state(*seed, id)));
        };
        let mut state = self.memory.get_long(register);
        let result = draw(&mut state);
        self.memory.set_long(register, state);
        result
    }

    pub(super) fn set_seed(&mut self) -> Result<(), Stop> {
        let seed = self.memory.get(A1) as i32 as u64;
        self.with_stream(|state| *state = seeded(seed));
        Ok(())
    }

    /// The next result in the launch's script, if it has a script. The result must be in the service's `range`.
    fn scripted(&mut self, range: Range<f64>, is_whole: bool) -> Result<Option<f64>, Stop> {
        let Some(script) = &mut self.services.streams.script else { return Ok(None) };
        let why = match script.pop_front() {
            Some(next) if range.contains(&next) && (!is_whole || next.fract() == 0.0) => return Ok(Some(next)),
            Some(next) => format!(
                "the next scripted random number is {next}, but the program asked for {} number from {} to below {}",
                if is_whole { "a whole" } else { "a" },
                range.start,
                range.end
            ),
            None => "the program asked for more random numbers than were scripted".to_owned(),
        };
        Err(Fault::Unscripted(why).into())
    }

    pub(super) fn random_int(&mut self) -> Result<(), Stop> {
        let scripted = self.scripted(f64::from(i32::MIN)..f64::from(u32::MAX) + 1.0, true)?;
        let value = scripted.map_or_else(|| self.with_stream(|state| next(state, 32)), |value| value as i64 as u32);
        self.memory.set(A0, value);
        Ok(())
    }

    pub(super) fn random_below(&mut self) -> Result<(), Stop> {
        let bound = self.memory.get(A1) as i32;
        if bound < 1 {
            return Err(Fault::BadBound(bound).into());
        }
        let value = match self.scripted(0.0..bound.into(), true)? {
            Some(value) => value as u32,
            None => self.with_stream(|state| next_below(state, bound as u32)),
        };
        self.memory.set(A0, value);
        Ok(())
    }

    pub(super) fn random_float(&mut self) -> Result<(), Stop> {
        let value = match self.scripted(0.0..1.0, false)? {
            Some(value) => value as f32,
            None => self.with_stream(|state| next(state, 24)) as f32 / (1 << 24) as f32,
        };
        self.memory.set(F0, value.to_bits());
        Ok(())
    }

    pub(super) fn random_double(&mut self) -> Result<(), Stop> {
        let value = self.scripted(0.0..1.0, false)?.unwrap_or_else(|| {
            let bits = self.with_stream(|state| u64::from(next(state, 26)) << 27 | u64::from(next(state, 27)));
            bits as f64 / (1u64 << 53) as f64
        });
        self.memory.set_long(F0, value.to_bits());
        Ok(())
    }
}
