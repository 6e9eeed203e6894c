//! `syscall`: a direct call where the service is known, and inline code for random integers.

use mipsc_core::isa::{Comparison, Reg};
use mipsc_core::services::{self, random};
use mipsc_native::contract::{Exit, ServiceEntry};

use super::Lifter;
use crate::translate::ir::{Binary, Check, Failure, Inst, Type, Unary, Value};

impl Lifter<'_> {
    pub(super) fn known(&self, register: Reg) -> Option<u32> {
        Some(self.function.bits(self.variables[register.index()]?)? as u32)
    }

    pub(super) fn service(&mut self) {
        let number = self.known(Reg::V0).filter(|&number| self.target.rules.has_service(number));
        let entry = match (number, self.known(Reg::A0).and_then(Reg::stream)) {
            (Some(services::RANDOM_INT), Some(stream)) => return self.random_int(stream),
            (Some(services::RANDOM_BELOW), Some(stream)) => return self.random_below(stream),
            (Some(services::PRINT_INT), _) => ServiceEntry::PrintInt,
            (Some(services::PRINT_STRING), _) => ServiceEntry::PrintString,
            (Some(services::PRINT_CHAR), _) => ServiceEntry::PrintChar,
            (Some(number), _) if services::find(number).is_some_and(|service| service.is_for_library()) => {
                return self.library_call(number);
            }
            _ => ServiceEntry::Any,
        };
        self.call_service(entry, number);
    }

    pub(super) fn call_service(&mut self, entry: ServiceEntry, number: Option<u32>) {
        let operand = self.read(if entry.takes_operands() { Reg::A0 } else { Reg::ZERO });
        let short_number = number.map(|number| number as u16);
        let status = self.emit(Inst::Service { entry, number: short_number, operand }, Type::I32);
        let (_, written) = self.target.exchanged(entry, short_number, self.address);
        written.iter().for_each(|variable| self.variables[variable.index()] = None);
        self.check_service(status, number);
    }

    pub(super) fn check_service(&mut self, status: Value, number: Option<u32>) {
        self.uncounted += 1;
        let succeeded = self.with(Binary::Compare(Comparison::Eq), status, 0);
        self.guard(Check::NonZero(succeeded), self.service_failure(number));
    }

    /// How to leave when a service fails or ends the run. A trap takes the least code, but would stop a debugger, so
    /// an exit is a return if it can be.
    fn service_failure(&self, number: Option<u32>) -> Failure {
        let target = self.target;
        let is_exit = number.is_some_and(services::is_exit);
        let may_exit = is_exit || number.is_none() || (target.keeps_state && target.program.is_library(self.address));
        let must_be_exact = target.program.settings.counts_steps()
            || (target.faults_resume && !is_exit)
            || (target.keeps_state && may_exit);
        match () {
            () if must_be_exact => Failure::Leave(Exit::Service, self.address),
            () if may_exit && self.function.returns_status => Failure::Stop,
            () => Failure::Trap,
        }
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
