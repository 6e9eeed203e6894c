//! `syscall`: a direct call where the service is known, and inline code for random integers and for a short `memset`.

use mipsc_core::isa::{Comparison, Reg, Width};
use mipsc_core::library;
use mipsc_core::services::{self, random};
use mipsc_native::contract::{Exit, ServiceEntry};

use super::Lifter;
use crate::translate::ir::{Binary, Check, Failure, Inst, Type, Unary, Value};

/// Beyond this many bytes, the library's vector loop repays the call.
const LONGEST_FILL: u32 = 128;

impl Lifter<'_> {
    fn known(&self, register: Reg) -> Option<u32> {
        Some(self.function.bits(self.registers[register.index()]?)? as u32)
    }

    pub(super) fn service(&mut self) {
        let number = self.known(Reg::V0).filter(|&number| self.target.rules.has_service(number));
        if let Some(size) = self.size_of_short_fill(number) {
            return self.fill(size);
        }
        let entry = match (number, self.known(Reg::A0).and_then(Reg::stream)) {
            (Some(services::RANDOM_INT), Some(stream)) => return self.random_int(stream),
            (Some(services::RANDOM_BELOW), Some(stream)) => return self.random_below(stream),
            (Some(services::PRINT_INT), _) => ServiceEntry::PrintInt,
            (Some(services::PRINT_STRING), _) => ServiceEntry::PrintString,
            (Some(services::PRINT_CHAR), _) => ServiceEntry::PrintChar,
            _ => ServiceEntry::Any,
        };
        let may_exit = matches!(number, None | Some(services::EXIT | services::EXIT_WITH_STATUS));
        // A fault in the C library is blamed on its caller, which only the registers tell.
        let may_exit = may_exit || self.target.program.is_library(self.address);
        let must_be_exact = may_exit || self.target.faults_resume || self.target.program.settings.counts_steps();
        let (number, operand) = (
            number.map(|number| number as u8),
            self.read(if entry == ServiceEntry::Any { Reg::ZERO } else { Reg::A0 }),
        );
        let status = self.emit(Inst::Service { entry, number, operand }, Type::I32);
        self.target.exchanged(entry, number).1.iter().for_each(|variable| self.registers[variable.index()] = None);
        self.uncounted += 1;
        let succeeded = self.with(Binary::Compare(Comparison::Eq), status, 0);
        let failure = match () {
            () if self.target.is_optimistic => Failure::Stop,
            () if must_be_exact => Failure::Leave(Exit::Service, self.address),
            () => Failure::Trap,
        };
        self.guard(Check::NonZero(succeeded), failure);
    }

    /// Only optimistic code fills in line: if a store faults it starts again, and the library explains the fault.
    fn size_of_short_fill(&self, number: Option<u32>) -> Option<u32> {
        let is_fill = self.target.is_optimistic && Some((number?, self.known(Reg::V1)?)) == library::find("memset");
        self.known(Reg::A2).filter(|size| is_fill && (1..=LONGEST_FILL).contains(size))
    }

    fn fill(&mut self, size: u32) {
        let (start, given) = (self.read(Reg::A0), self.read(Reg::A1));
        let byte = self.with(Binary::And, given, 0xff);
        let word = self.with(Binary::Mul, byte, 0x0101_0101);
        let words = (0..size / 4).map(|index| (4 * index, Width::Word));
        for (offset, width) in words.chain((size & !3..size).map(|offset| (offset, Width::Byte))) {
            let address = self.with(Binary::Add, start, offset.into());
            self.store(address, width, word);
        }
        self.set(Reg::V0, start);
        self.uncounted += 1;
    }

    /// The top `bits` of a stream's state.
    fn draw(&mut self, state: Value, bits: u64) -> Value {
        let high = self.emit(Inst::Unary(Unary::High, state), Type::I32);
        self.with(Binary::ShiftRight, high, 32 - bits)
    }

    fn finish_draw(&mut self, stream: Reg, state: Value, result: Value) {
        self.set(stream, state);
        self.set(Reg::A0, result);
        self.uncounted += 1;
    }

    fn random_int(&mut self, stream: Reg) {
        let old = self.get(stream);
        let product = self.with(Binary::Mul, old, random::MULTIPLIER);
        let state = self.with(Binary::Add, product, random::INCREMENT);
        let result = self.draw(state, 32);
        self.finish_draw(stream, state, result);
    }

    fn random_below(&mut self, stream: Reg) {
        let (old, bound, range) = (self.get(stream), self.read(Reg::A1), self.word(1 << 31));
        let is_valid = self.with(Binary::Compare(Comparison::Gt), bound, 0);
        self.require(Check::NonZero(is_valid));
        // Java draws again when a draw falls in the last, incomplete run of `bound` values.
        let runs = self.binary(Binary::Div { signed: false }, range, bound);
        let limit = self.binary(Binary::Mul, runs, bound);
        let state = self.binary(Binary::Advance, old, limit);
        let draw = self.draw(state, 31);
        let quotient = self.binary(Binary::Div { signed: false }, draw, bound);
        let remainder = self.remainder(draw, bound, quotient);
        // For a power of two, which leaves no incomplete run, it takes the high bits.
        let doubled = self.with(Binary::ShiftLeft, draw, 1);
        let scaled = self.binary(Binary::MulHigh { signed: false }, doubled, bound);
        let is_power_of_two = self.binary(Binary::Compare(Comparison::Eq), limit, range);
        let result = self.select(is_power_of_two, scaled, remainder);
        self.finish_draw(stream, state, result);
    }
}
