//! Calls of the C library. In compiler output, the smallest functions are done in line.
//!
//! If one of those faults it traps, and the replay in the interpreter has the library explain why.

use mipsc_core::isa::{Comparison, Reg, Width};
use mipsc_core::library::{self, SHORT_CUTS};
use mipsc_native::contract::ServiceEntry;

use super::Lifter;
use crate::translate::ir::{Binary, Check, Inst, Style, Type, Unary, Value};

/// Beyond this many bytes, the library's vector loop repays the call.
const LONGEST_IN_LINE: u32 = 128;

/// The accesses that cover some bytes: an offset and a width for each.
fn pieces(size: u32) -> impl Iterator<Item = (u64, Width)> {
    let doubles = (0..size / 8).map(|index| (8 * index, Width::Double));
    let rest = [Width::Word, Width::Half, Width::Byte].into_iter().filter(move |&width| size & width as u32 != 0);
    doubles
        .chain(rest.map(move |width| (size & !(2 * width as u32 - 1), width)))
        .map(|(offset, width)| (offset.into(), width))
}

impl Lifter<'_> {
    pub(super) fn library_call(&mut self, service: u32) {
        let function = self.known(Reg::V1);
        let name = function.and_then(|function| library::name_of(service, function));
        let size = self.known(Reg::A2).filter(|size| (1..=LONGEST_IN_LINE).contains(size));
        match (name.filter(|_| self.target.style == Style::Conventional), size) {
            (Some("memset"), Some(size)) => self.fill(size),
            (Some("memcpy"), Some(size)) => self.copy(size),
            (Some("__divdi3"), _) => self.divide_long(true, false),
            (Some("__moddi3"), _) => self.divide_long(true, true),
            (Some("__udivdi3"), _) => self.divide_long(false, false),
            (Some("__umoddi3"), _) => self.divide_long(false, true),
            _ => {
                match name.and_then(library::short_cut_for) {
                    Some(position) => self.take_short_cut(service, position),
                    None => self.call_service(ServiceEntry::Library, Some(service)),
                }
                self.evict();
            }
        }
    }

    fn take_short_cut(&mut self, service: u32, position: usize) {
        let registers = [Reg::A0, Reg::A1, Reg::A2].into_iter().take(SHORT_CUTS[position].arguments);
        let arguments: Vec<Value> = registers.map(|register| self.read(register)).collect();
        let operand = self.read(Reg::V1);
        (0..).zip(arguments).for_each(|(position, value)| self.effect(Inst::Argument(position, value)));
        let entry = ServiceEntry::ShortCut(position as u8);
        let both = self.emit(Inst::Service { entry, number: Some(service as u16), operand }, Type::I64);
        let [result, status] = [Unary::Low, Unary::High].map(|half| self.emit(Inst::Unary(half, both), Type::I32));
        self.set(Reg::V0, result);
        self.check_service(status, Some(service));
    }

    fn fill(&mut self, size: u32) {
        let start = self.read(Reg::A0);
        let given = self.read(Reg::A1);
        let byte = self.with(Binary::And, given, 0xff);
        let word = self.with(Binary::Mul, byte, 0x0101_0101);
        let long = self.binary(Binary::Pair, word, word);
        for (offset, width) in pieces(size) {
            let address = self.with(Binary::Add, start, offset);
            self.store(address, width, if width == Width::Double { long } else { word });
        }
        self.set(Reg::V0, start);
    }

    /// Everything is loaded before anything is stored, as this serves `memmove` too.
    fn copy(&mut self, size: u32) {
        let to = self.read(Reg::A0);
        let from = self.read(Reg::A1);
        let mut loaded = Vec::new();
        for (offset, width) in pieces(size) {
            let address = self.with(Binary::Add, from, offset);
            loaded.push(self.load(address, width, false, if width == Width::Double { Type::F64 } else { Type::I32 }));
        }
        for ((offset, width), value) in pieces(size).zip(loaded) {
            let address = self.with(Binary::Add, to, offset);
            self.store(address, width, value);
        }
        self.set(Reg::V0, to);
    }

    fn long_argument(&mut self, first: Reg) -> Value {
        let [low, high] = self.target.program.order.low_first([first, first.next()]).map(|half| self.read(half));
        self.binary(Binary::Pair, low, high)
    }

    fn divide_long(&mut self, signed: bool, wants_remainder: bool) {
        let dividend = self.long_argument(Reg::A0);
        let divisor = self.long_argument(Reg::A2);
        let is_possible = self.with(Binary::Compare(Comparison::Ne), divisor, 0);
        self.require(Check::NonZero(is_possible));
        let mut result = if signed {
            // The host would trap on the least number over −1, so a division by −1 is done as a negation.
            let negates = self.with(Binary::Compare(Comparison::Eq), divisor, u64::MAX);
            let one = self.function.constant(Type::I64, 1);
            let safe = self.select(negates, one, divisor);
            let quotient = self.binary(Binary::Div { signed }, dividend, safe);
            let opposite = self.with(Binary::Mul, dividend, u64::MAX);
            self.select(negates, opposite, quotient)
        } else {
            self.binary(Binary::Div { signed }, dividend, divisor)
        };
        if wants_remainder {
            result = self.remainder(dividend, divisor, result);
        }
        for (register, half) in
            self.target.program.order.low_first([Reg::V0, Reg::V1]).into_iter().zip([Unary::Low, Unary::High])
        {
            let word = self.emit(Inst::Unary(half, result), Type::I32);
            self.set(register, word);
        }
    }
}
