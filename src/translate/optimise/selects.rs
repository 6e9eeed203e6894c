//! Turns a branch around a little work into selects, as in a minimum, a maximum or a clamp. Such branches
//! follow the data, and so are often mispredicted.
//!
//! ```text
//! b0:                 │ b0:
//!   v1 = get $a0      │   v1 = get $a0
//!   v2 = lt v1, 0     │   v2 = lt v1, 0
//!   branch v2, b1, b2 │   v3 = sub 0, v1
//! b1:                 │   v4 = select v2, v3, v1
//!   v3 = sub 0, v1    │   goto b1(v4)
//!   goto b3(v3)       │ b1(v5):
//! b2:                 │   leave.jump v5
//!   goto b3(v1)       │
//! b3(v4):             │
//!   leave.jump v4     │
//! ```
//!
//! An arm may store, where that cannot fault. If the other arm does not store to the same place, it is taken to
//! store what was there.

use mipsc_core::isa::{Reg, Width};

use crate::translate::analysis::Order;
use crate::translate::ir::{Binary, BlockId, Definition, End, Function, Inst, Proven, Type, Value};

/// The most that both arms together may cost: an operation counts 1, a select 2 and a reload 2.
const GREATEST_COST: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Home(Reg),
    Word(Value, Proven),
}

/// What an arm does.
#[derive(Default)]
struct Arm {
    pure: Vec<Value>,
    stores: Vec<(Place, Value)>,
    arguments: Vec<Value>,
    join: BlockId,
}

/// Counting steps must not decide which branches stay, so it is taken to cost nothing.
fn is_step_count(function: &Function, value: Value) -> bool {
    matches!(function[value], Definition { inst: Inst::Binary(Binary::Add, ..), ty: Type::I64, .. })
}

fn arm(function: &Function, block: BlockId) -> Option<Arm> {
    let End::Goto(join, arguments) = &function.blocks[block].end else { return None };
    let mut arm = Arm { arguments: arguments.clone(), join: *join, ..Arm::default() };
    for &value in &function.blocks[block].insts {
        match function[value].inst {
            Inst::Set(register, stored) => arm.stores.push((Place::Home(register), stored)),
            Inst::Store { width: Width::Word, address, value: stored, proven } if proven.is_mapped => {
                arm.stores.push((Place::Word(address, proven), stored))
            }
            Inst::Binary(
                Binary::Div { .. } | Binary::DivPositive | Binary::Advance | Binary::Mul | Binary::MulHigh { .. },
                ..,
            ) => return None,
            inst if inst.is_pure() && (function[value].ty == Type::I32 || is_step_count(function, value)) => {
                arm.pure.push(value)
            }
            _ => return None,
        }
    }
    Some(arm)
}

/// Whether stores to these places may be done in any order.
fn are_apart(function: &Function, first: Place, second: Place) -> bool {
    let (Place::Word(first, _), Place::Word(second, _)) = (first, second) else { return first != second };
    let (first, second) = (function.split(first), function.split(second));
    first.0 == second.0 && first.1.abs_diff(second.1) >= 4
}

fn convert(function: &mut Function, order: &Order, block: BlockId) -> Option<()> {
    let End::Branch(condition, yes, no) = function.blocks[block].end else { return None };
    let arms = [arm(function, yes)?, arm(function, no)?];
    // A loop's own test is well predicted.
    (arms[0].join == arms[1].join && !order.is_backward(block, arms[0].join)).then_some(())?;
    let stored =
        |side: usize, place: Place| arms[side].stores.iter().rev().find(|store| store.0 == place).map(|store| store.1);
    let mut places: Vec<Place> = Vec::new();
    for &(place, _) in arms.iter().flat_map(|arm| &arm.stores) {
        if !places.contains(&place) {
            places.iter().all(|&other| are_apart(function, place, other)).then_some(())?;
            places.push(place);
        }
    }
    let of_places = places.iter().map(|&place| [stored(0, place), stored(1, place)]);
    let choices: Vec<[Option<Value>; 2]> = of_places
        .chain(arms[0].arguments.iter().zip(&arms[1].arguments).map(|(&yes, &no)| [Some(yes), Some(no)]))
        .collect();
    let differing = || choices.iter().filter(|choice| choice[0] != choice[1]);
    let is_free = |&value: &Value| is_step_count(function, value);
    let cost = arms.iter().flat_map(|arm| &arm.pure).filter(|value| !is_free(value)).count()
        + differing()
            .filter(|choice| !choice.iter().flatten().any(is_free))
            .map(|choice| if choice.contains(&None) { 4 } else { 2 })
            .sum::<usize>();
    // Of the choices between floats, x86-64 has an instruction only for the lesser and the greater.
    let needs_no_branch = |choice: &[Option<Value>; 2]| match *choice {
        [Some(yes), Some(no)] if function.extreme(condition, yes, no).is_some() => true,
        _ => choice.iter().flatten().all(|&value| matches!(function[value].ty, Type::I32 | Type::I64)),
    };
    (cost <= GREATEST_COST && differing().all(needs_no_branch)).then_some(())?;
    // An address may be mapped only because of the branch, unless it is constant.
    places
        .iter()
        .all(|&place| {
            !matches!(place, Place::Word(address, _) if function.split(address).0.is_some())
                || (stored(0, place).is_some() && stored(1, place).is_some())
        })
        .then_some(())?;

    let (address, mut arguments) = (function.blocks[block].address, Vec::new());
    function.blocks[block].insts.extend(arms.iter().flat_map(|arm| &arm.pure));
    for (position, choice) in choices.into_iter().enumerate() {
        let (place, ty) = (places.get(position).copied(), function[choice[0].or(choice[1])?].ty);
        let [yes, no] = choice.map(|value| match (value, place) {
            (Some(value), _) => value,
            (None, Some(Place::Word(word, proven))) => function.append(
                block,
                Inst::Load { width: Width::Word, signed: false, address: word, proven },
                ty,
                address,
            ),
            (None, Some(Place::Home(register))) => function.append(block, Inst::Get(register), ty, address),
            (None, None) => unreachable!("both arms pass every argument"),
        });
        let value = if yes == no { yes } else { function.append(block, Inst::Select(condition, yes, no), ty, address) };
        match place {
            Some(Place::Home(register)) => drop(function.append(block, Inst::Set(register, value), Type::I32, address)),
            Some(Place::Word(word, proven)) => drop(function.append(
                block,
                Inst::Store { width: Width::Word, address: word, value, proven },
                Type::I32,
                address,
            )),
            None => arguments.push(value),
        }
    }
    function.blocks[block].end = End::Goto(arms[0].join, arguments);
    Some(())
}

pub fn convert_branches(function: &mut Function) {
    let order = function.order();
    for &block in order.blocks.iter().rev() {
        convert(function, &order, block);
    }
}
