//! Reads back the part of the IR's text that tests of the passes need. It panics on anything else.

use mipsc_core::isa::Comparison::*;
use mipsc_core::isa::{FloatTest, Reg, RegSet, Width};
use mipsc_native::contract::{Exit, ServiceEntry};
use rustc_hash::FxHashMap;

use super::print::{binary_name, register_name, unary_name, word_for};
use super::{Binary, CallSite, Check, End, Failure, Function, Inst, Proven, Type, Unary, Value};

fn binaries() -> impl Iterator<Item = Binary> {
    use Binary::*;
    let plain = [Add, Sub, Mul, DivPositive, And, Or, Xor, ShiftLeft, ShiftRight, ShiftRightSigned, RotateRight, Pair];
    let signs = [true, false].into_iter().flat_map(|signed| [MulHigh { signed }, Div { signed }]);
    let float_tests = (0..16).map(|bits| FloatCompare(FloatTest(bits)));
    plain.into_iter().chain(signs).chain(float_tests).chain([Eq, Ne, Lt, Ge, Le, Gt, Below, NotBelow].map(Compare))
}

fn named<T: Copy + std::fmt::Debug>(word: &str, choices: &[T]) -> T {
    *choices.iter().find(|choice| word_for(choice) == word).unwrap_or_else(|| panic!("unknown word {word}"))
}

fn exit(word: &str) -> Exit {
    named(word.trim_start_matches("leave."), &[Exit::Jump, Exit::Step, Exit::Service, Exit::Missed, Exit::Failed])
}

fn number(word: &str) -> u64 {
    word.strip_prefix("0x")
        .map_or_else(|| word.parse::<i64>().unwrap() as u64, |hex| u64::from_str_radix(hex, 16).unwrap())
}

fn typed(word: &str) -> (&str, Type) {
    word.split_once(':').map_or((word, Type::I32), |(name, ty)| (name, named(ty, &[Type::I64, Type::F32, Type::F64])))
}

fn register(word: &str) -> Reg {
    (0..Reg::COUNT as u8).map(Reg).find(|&register| register_name(register) == word).unwrap()
}

fn block(word: &str) -> usize {
    word[1..].parse().unwrap()
}

#[derive(Default)]
struct Parser<'a> {
    function: Function,
    names: FxHashMap<&'a str, Value>,
}

impl<'a> Parser<'a> {
    fn value(&mut self, word: &'a str) -> Value {
        let (name, ty) = typed(word);
        if !name.starts_with('v') {
            return self.function.constant(ty, number(name));
        }
        *self.names.entry(name).or_insert_with(|| self.function.define(Inst::Parameter, ty, 0))
    }

    fn guard(&mut self, words: &[&'a str]) -> Inst {
        let (value, at) = (self.value(words[1]), words.iter().position(|&word| word == "else").unwrap());
        let check = match words[0] {
            "nonzero" => Check::NonZero(value),
            "aligned" => Check::Aligned(value, number(words[2]) as u8),
            "within" => Check::Within(value, number(words[2]) as u32, number(words[3]) as u32),
            "add_fits" | "sub_fits" => {
                let (right, result) = (self.value(words[2]), self.value(words[3]));
                Check::NoOverflow { subtracts: words[0] == "sub_fits", left: value, right, result }
            }
            other => panic!("unknown check {other}"),
        };
        let failure = match words[at + 1..] {
            [word, address] => Failure::Leave(exit(word), number(address) as u32),
            _ => named(words[at + 1], &[Failure::Trap, Failure::Stop, Failure::Restart]),
        };
        Inst::Guard(check, failure)
    }

    fn instruction(&mut self, words: &[&'a str]) -> Inst {
        let parts: Vec<&str> = words[0].split('.').collect();
        let width = || named(parts[1], &[Width::Byte, Width::Half, Width::Word, Width::Double]);
        let proven = Proven { is_mapped: words.last() == Some(&"mapped"), ..Proven::default() };
        match parts[0] {
            "get" => Inst::Get(register(words[1])),
            "set" => Inst::Set(register(words[1]), self.value(words[2])),
            "select" => Inst::Select(self.value(words[1]), self.value(words[2]), self.value(words[3])),
            "load" => Inst::Load { width: width(), signed: parts.len() > 2, address: self.value(words[1]), proven },
            "store" => {
                Inst::Store { width: width(), address: self.value(words[1]), value: self.value(words[2]), proven }
            }
            "release" => Inst::Release(self.value(words[1])),
            "guard" => self.guard(&words[1..]),
            "service" => {
                let number = parts.get(1).map(|digits| number(digits) as u16);
                Inst::Service { entry: ServiceEntry::Any, number, operand: self.value(words[1]) }
            }
            "frame" => Inst::Frame,
            "received" => Inst::Received(number(words[1]) as u8),
            "call" => {
                // The callee of an example needs and changes the integer registers below `$s0`.
                let scratch = RegSet::span(Reg::AT, Reg(15));
                let site = CallSite {
                    reads: RegSet::ALL,
                    writes: scratch,
                    leaves_homes: RegSet::ALL - scratch,
                    ..CallSite::default()
                };
                self.function.calls.push(site);
                Inst::Call { site: self.function.calls.len() as u32 - 1, target: self.value(words[1]) }
            }
            _ if let Some(op) = binaries().find(|&op| binary_name(op) == words[0]) => {
                Inst::Binary(op, self.value(words[1]), self.value(words[2]))
            }
            _ if let Some(op) = [Unary::Low, Unary::High, Unary::Bitcast, Unary::SwapBytes]
                .into_iter()
                .find(|&op| unary_name(op) == words[0]) =>
            {
                Inst::Unary(op, self.value(words[1]))
            }
            _ => panic!("unknown instruction {}", words[0]),
        }
    }

    fn end(&mut self, words: &[&'a str]) -> Option<End> {
        Some(match *words {
            ["goto", next, ref arguments @ ..] => {
                End::Goto(block(next), arguments.iter().map(|word| self.value(word)).collect())
            }
            ["branch", test, yes, no] => End::Branch(self.value(test), block(yes), block(no)),
            ["switch", value, ref cases @ .., "else", default] => {
                let cases = cases.chunks(3).map(|case| (number(case[0]) as u32, block(case[2]))).collect();
                End::Switch(self.value(value), cases, block(default))
            }
            [word, number] if word.starts_with("leave.") => End::Leave(exit(word), self.value(number)),
            ["return", status] => End::Return(self.value(status)),
            ["restart"] => End::Restart,
            ["unreachable"] => End::Unreachable,
            _ => return None,
        })
    }
}

/// The blocks must be numbered in order.
pub fn parse(text: &str) -> Function {
    let mut parser = Parser::default();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let words: Vec<&str> =
            line.trim_end_matches(':').split([' ', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
        let current = parser.function.blocks.len().wrapping_sub(1);
        if line.ends_with(':') {
            let id = parser.function.add_block(0);
            assert_eq!(id, block(words[0]));
            parser.function.blocks[id].parameters = words[1..].iter().map(|word| parser.value(word)).collect();
        } else if let [name, "=", ref rest @ ..] = words[..] {
            let value = parser.value(name);
            parser.function[value].inst = parser.instruction(rest);
            parser.function.blocks[current].insts.push(value);
        } else if let Some(end) = parser.end(&words) {
            parser.function.blocks[current].end = end;
        } else {
            let inst = parser.instruction(&words);
            parser.function.append(current, inst, Type::I32, 0);
        }
    }
    let mut function = parser.function;
    function.frame = function.values.iter().position(|value| value.inst == Inst::Frame).map(|at| Value(at as u32));
    function.hides_frame = function.frame.is_some();
    function.returned = RegSet::ALL;
    function
}
