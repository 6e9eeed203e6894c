//! One walk over the dominator tree, finding facts and what they allow.
//!
//! A branch, a guard or an access that has succeeded says more about its operands in all the code
//! that it dominates.

use mipsc_core::isa::Comparison;
use mipsc_core::program::Area;

use super::fact::{MAX, MIN};
use super::findings::{Arrivals, Change, Findings, either};
use super::{Fact, Reach, Stage};
use crate::translate::analysis::{Order, Visit};
use crate::translate::ir::fold::negated;
use crate::translate::ir::{
    Binary, BlockId, Check, End, Failure, Function, Inst, LARGEST_SCALE, Proven, Target, Type, Unary, Value,
};

/// One guard covers this much of the stack on either side of an access.
const FRAME_REACH: i64 = 512;

pub struct Walk<'a> {
    function: &'a Function,
    target: &'a Target<'a>,
    order: &'a Order,
    stage: Stage,
    /// Whether only the accesses that are based on the function's frame can reach that frame.
    has_private_frame: bool,
    facts: Vec<Fact>,
    /// The facts to put back on leaving the blocks that refined them.
    undo: Vec<(Value, Fact)>,
    /// Every area that an access can succeed in.
    areas: Vec<Fact>,
    /// For each block that a switch leads to, the value that leads there.
    cases: Vec<Option<u32>>,
    findings: Findings,
}

impl<'a> Walk<'a> {
    pub fn new(
        function: &'a Function,
        target: &'a Target<'a>,
        order: &'a Order,
        assumed: &Arrivals,
        stage: Stage,
        has_private_frame: bool,
    ) -> Walk<'a> {
        let layout = &target.program.layout;
        let page = |area: Area| Area::new(area.start & !0xfff, area.end.next_multiple_of(0x1000));
        let areas = layout
            .plain()
            .chain([layout.heap, layout.text])
            .chain(layout.read_only.iter().copied())
            .filter(|area| area.start < area.end)
            .map(page)
            .map(Fact::of_area)
            .collect();
        let mut forward = Arrivals { blocks: assumed.blocks.clone(), ..Arrivals::new(function) };
        forward.blocks[0] = true;
        let findings = Findings {
            forward,
            backward: Arrivals::new(function),
            assumed_facts: assumed.facts.clone(),
            visited: vec![false; function.blocks.len()],
            changes: Vec::new(),
            dead_ends: Vec::new(),
            reach: Reach::default(),
        };
        Walk {
            function,
            target,
            order,
            stage,
            has_private_frame,
            facts: vec![Fact::ANY; function.values.len()],
            undo: Vec::new(),
            areas,
            cases: vec![None; function.blocks.len()],
            findings,
        }
    }

    pub fn run(mut self, visits: &[Visit]) -> Findings {
        let mut marks = Vec::new();
        for &visit in visits {
            if let Visit::Enter(block) = visit {
                marks.push(self.undo.len());
                self.block(block);
            } else {
                self.undo
                    .drain(marks.pop().unwrap_or(0)..)
                    .rev()
                    .for_each(|(value, fact)| self.facts[value.index()] = fact);
            }
        }
        self.findings
    }

    /// What is known here. A sum is worked out afresh, as its base may be better known by now.
    fn fact(&self, value: Value) -> Fact {
        let own = self.facts[value.index()];
        match self.function.split(value) {
            _ if self.function[value].ty != Type::I32 => Fact::ANY,
            (None, bits) => Fact::constant(bits),
            (Some(base), offset @ 1..) => own.meet(self.facts[base.index()].plus(offset)).unwrap_or(own),
            _ => own,
        }
    }

    /// Learns something of a value, and of the base that it is a sum of; `None` if that cannot be so.
    fn learn(&mut self, value: Value, fact: Fact) -> Option<()> {
        let both = self.fact(value).meet(fact)?;
        if let ((Some(base), offset), Type::I32) = (self.function.split(value), self.function[value].ty) {
            let of_base = self.facts[base.index()].meet(both.plus(offset.wrapping_neg()))?;
            for (value, fact) in [(value, both), (base, of_base)] {
                self.undo.push((value, std::mem::replace(&mut self.facts[value.index()], fact)));
            }
        }
        Some(())
    }

    fn learn_truth(&mut self, condition: Value, is_true: bool) -> Option<()> {
        let nonzero = Fact::assume(Comparison::Ne, self.fact(condition), Fact::constant(0));
        self.learn(condition, if is_true { nonzero?.0 } else { Fact::constant(0) })?;
        if let Inst::Binary(Binary::Compare(comparison), left, right) = self.function[condition].inst
            && self.function[left].ty == Type::I32
        {
            let holds = if is_true { comparison } else { negated(comparison) };
            let (of_left, of_right) = Fact::assume(holds, self.fact(left), self.fact(right))?;
            self.learn(left, of_left)?;
            self.learn(right, of_right)?;
        }
        Some(())
    }

    /// Learns what taking the only edge into a block says.
    fn arrive(&mut self, block: BlockId) -> Option<()> {
        let &[before] = &self.order.predecessors[block][..] else { return Some(()) };
        match &self.function.blocks[before].end {
            End::Branch(condition, yes, _) => self.learn_truth(*condition, block == *yes),
            End::Switch(value, cases, _) => match (self.cases[block], self.fact(*value).single()) {
                (Some(case), _) => self.learn(*value, Fact::constant(case)),
                (None, known) => cases.iter().all(|case| Some(case.0) != known).then_some(()),
            },
            _ => Some(()),
        }
    }

    fn block(&mut self, id: BlockId) {
        if !self.findings.forward.blocks[id] || self.arrive(id).is_none() {
            return;
        }
        self.findings.visited[id] = true;
        let block = &self.function.blocks[id];
        for &parameter in &block.parameters {
            self.facts[parameter.index()] = self.findings.used(parameter).unwrap_or(Fact::ANY);
        }
        if let Some(&last) = block.insts.iter().find(|&&value| self.instruction(id, value).is_none()) {
            return self.findings.dead_ends.push((id, last));
        }
        if let End::Switch(_, cases, _) = &block.end {
            cases.iter().for_each(|&(case, next)| self.cases[next] = Some(case));
        }
        for next in block.end.successors() {
            let is_backward = self.order.is_backward(id, next);
            for (parameter, &argument) in self.function.blocks[next].parameters.iter().zip(block.end.arguments()) {
                let fact = Some(self.fact(argument));
                let arrivals = if is_backward { &mut self.findings.backward } else { &mut self.findings.forward };
                arrivals.facts[parameter.index()] = either(arrivals.facts[parameter.index()], fact);
            }
            (if is_backward { &mut self.findings.backward } else { &mut self.findings.forward }).blocks[next] = true;
        }
    }

    /// `None` if control cannot pass it.
    fn instruction(&mut self, block: BlockId, value: Value) -> Option<()> {
        let (inst, ty) = (self.function[value].inst, self.function[value].ty);
        let (fact, change) = match inst {
            Inst::Guard(check, failure) => {
                let change = self.guard(check, failure);
                let tested = if let Some(Change::Inst(Inst::Guard(stricter, _))) = change { stricter } else { check };
                self.findings.changes.extend(change.map(|change| (block, value, change)));
                return self
                    .pass(tested)
                    .and_then(|()| if let Check::Aligned(..) = check { self.pass(check) } else { Some(()) });
            }
            Inst::Load { width, signed, address, .. } => {
                let proven = self.access(value, address, width as i64)?;
                (Fact::loaded(width, signed), Some(Inst::Load { width, signed, address, proven }))
            }
            Inst::Store { width, address, value: stored, .. } => (
                Fact::ANY,
                Some(Inst::Store { width, address, value: stored, proven: self.access(value, address, width as i64)? }),
            ),
            Inst::Service { operand, .. } => {
                self.findings.reach.0.insert(value, self.fact(operand));
                (Fact::ANY, None)
            }
            Inst::Select(condition, yes, no) if let Some(known) = self.fact(condition).single() => {
                let chosen = if known != 0 { yes } else { no };
                (self.fact(chosen), Some(Inst::Alias(chosen)))
            }
            _ if ty != Type::I32 => return Some(()),
            _ if self.function.frame.is_some() && self.is_first_pointer(value) => {
                let stack = self.target.program.layout.stack;
                (Fact::aligned(4).with_range(stack.start as i64, stack.end as i64 - 4), None)
            }
            Inst::Select(_, yes, no) => (self.fact(yes).join(self.fact(no)), None),
            Inst::Unary(Unary::SignExtend(width), source) if self.fact(source).is_within(Fact::loaded(width, true)) => {
                (self.fact(source), Some(Inst::Alias(source)))
            }
            Inst::Unary(op, source) => (Fact::unary(op, self.fact(source)), None),
            Inst::Binary(op, left, right) => self.binary(op, left, right),
            _ => (Fact::ANY, None),
        };
        self.facts[value.index()] = fact;
        let constant = fact.single().filter(|_| inst.is_pure() && ty == Type::I32).map(Change::Constant);
        self.findings.changes.extend(constant.or(change.map(Change::Inst)).map(|change| (block, value, change)));
        Some(())
    }

    /// Whether a value is `$sp` at the function's start, which is its first instruction.
    fn is_first_pointer(&self, value: Value) -> bool {
        let is_first = self.function.blocks[0].insts.first() == Some(&value);
        Some(value) == self.function.frame || (is_first && self.function[value].inst == Inst::Received(0))
    }

    fn binary(&self, op: Binary, left: Value, right: Value) -> (Fact, Option<Inst>) {
        let (of_left, of_right) = (self.fact(left), self.fact(right));
        if op == Binary::Sub
            && let Inst::Binary(Binary::Mul, quotient, divisor) = self.function[right].inst
            && let Inst::Binary(division @ (Binary::Div { .. } | Binary::DivPositive), dividend, same) =
                self.function[quotient].inst
            && (dividend, same) == (left, divisor)
        {
            return (Fact::remainder(of_left, self.fact(divisor), division == Binary::Div { signed: true }), None);
        }
        // A mask that keeps every bit that can be set does nothing.
        if let (Binary::And, Some(mask)) = (op, of_right.single())
            && mask.wrapping_add(1).is_power_of_two()
            && of_left.unsigned().1 <= mask.into()
        {
            return (of_left, Some(Inst::Alias(left)));
        }
        let is_positive = of_left.signed().0 >= 0 && of_right.signed().0 > 0;
        let cheaper =
            (matches!(op, Binary::Div { .. }) && is_positive).then_some(Inst::Binary(Binary::DivPositive, left, right));
        (Fact::binary(op, of_left, of_right), cheaper)
    }

    fn is_plain(&self, bytes: Fact) -> bool {
        self.target.program.layout.plain().any(|area| bytes.is_within(Fact::of_area(area)))
    }

    /// An access that succeeds was in some area.
    fn learn_mapped(&mut self, address: Value) -> Option<()> {
        let fact = self.fact(address);
        let possible = self.areas.iter().filter_map(|area| fact.meet(*area)).reduce(Fact::join)?;
        self.learn(address, possible)
    }

    fn access(&mut self, access: Value, address: Value, size: i64) -> Option<Proven> {
        // Optimistic code has checked that its frame fits, and in compiler output it may as well be the next store
        // that runs off the stack.
        let is_in_frame =
            self.function.frame_offset(address).is_some_and(|offset| offset < 0 || self.target.is_optimistic());
        let is_mapped = is_in_frame || self.is_plain(self.fact(address).extended(size - 1));
        let (base, offset) = self.function.split(address);
        let ((low, high), offset) = (base.map_or((0, 0), |base| self.fact(base).unsigned()), i64::from(offset as i32));
        let never_wraps = low + offset >= 0 && high + offset < 1 << 32;
        let index = base.and_then(|base| self.function.scaled(base)).map(|(index, _)| index);
        let small_index = index.filter(|&index| self.fact(index).unsigned().1 < 1 << (32 - LARGEST_SCALE));
        self.learn_mapped(address)?;
        let stack = self.target.program.layout.stack;
        let elsewhere = Fact::range(stack.end as i64 - (1 << 32), stack.start as i64 - 16);
        let reach = match self.function.frame_offset(address) {
            Some(_) if self.has_private_frame => Fact::of_area(stack),
            None if self.has_private_frame => {
                self.fact(address).meet(elsewhere).filter(|it| it.is_within(elsewhere)).unwrap_or(elsewhere)
            }
            _ => self.fact(address),
        };
        self.findings.reach.0.insert(access, reach);
        Some(Proven { is_mapped, unwrapped_offset: never_wraps.then_some(offset as u32), small_index })
    }

    /// The exact range of a sum or a difference, which may not fit in a word.
    fn exact(&self, subtracts: bool, left: Value, right: Value) -> (i64, i64) {
        let ((left_low, left_high), (right_low, right_high)) = (self.fact(left).signed(), self.fact(right).signed());
        if subtracts {
            (left_low - right_high, left_high - right_low)
        } else {
            (left_low + right_low, left_high + right_high)
        }
    }

    /// What can be done about a guard.
    fn guard(&self, check: Check, failure: Failure) -> Option<Change> {
        let is_proven = match check {
            Check::NonZero(value) => !self.fact(value).overlaps(Fact::constant(0)),
            Check::Aligned(value, alignment) => self.fact(value).is_aligned(alignment),
            Check::Within(value, low, high) => self.fact(value).is_within(bounded(low, high)),
            Check::HostRoom => false,
            Check::Mapped(address, _) => self.is_plain(self.fact(address)),
            Check::NoOverflow { subtracts, left, right, .. } => {
                matches!(self.exact(subtracts, left, right), (MIN.., ..=MAX))
            }
        };
        match check {
            _ if is_proven => Some(Change::Constant(0)),
            // A pointer plus an aligned index is aligned if the pointer is, which may need checking only once.
            Check::Aligned(sum, unit) if let Inst::Binary(Binary::Add, left, right) = self.function[sum].inst => {
                let (_, other) =
                    [(left, right), (right, left)].into_iter().find(|side| self.fact(side.0).is_aligned(unit))?;
                Some(Change::Inst(Inst::Guard(Check::Aligned(other, unit), failure)))
            }
            Check::Mapped(address, _) => self
                .guard_frame(address)
                .or_else(|| self.guard_array(address))
                .map(|check| Change::Inst(Inst::Guard(check, failure))),
            Check::NoOverflow { subtracts, left, right, result } if self.stage == Stage::Last => {
                // With one operand's sign known, the result can only wrap past the other.
                let is_up = |value| {
                    (self.fact(value).signed().0 >= 0)
                        .then_some(true)
                        .or((self.fact(value).signed().1 <= 0).then_some(false))
                };
                let (other, rises) = match (is_up(left), is_up(right)) {
                    (Some(true), Some(true)) if !subtracts => {
                        return Some(Change::Compare(Comparison::Ge, result, None, failure));
                    }
                    (_, Some(is_up)) => (left, is_up != subtracts),
                    (Some(is_up), _) if !subtracts => (right, is_up),
                    _ => return None,
                };
                Some(Change::Compare(if rises { Comparison::Ge } else { Comparison::Le }, result, Some(other), failure))
            }
            _ => None,
        }
    }

    /// For an address on or near the stack, a stricter check that also covers its neighbours.
    fn guard_frame(&self, address: Value) -> Option<Check> {
        let (layout, near) = (&self.target.program.layout, self.target.assumed_stack?);
        let has_room = i64::from(layout.stack_pointer) + 4 * FRAME_REACH < layout.stack.end as i64;
        let is_near =
            self.fact(address).is_within(Fact::range(near.start as i64 - (1 << 16), near.end as i64 + (1 << 16)));
        (has_room && is_near).then(|| {
            Check::Within(
                address,
                (layout.stack.start as i64 + FRAME_REACH) as u32,
                (layout.stack.end as i64 - FRAME_REACH) as u32,
            )
        })
    }

    /// For `label + index`, a stricter check that need not read the page table.
    fn guard_array(&self, address: Value) -> Option<Check> {
        let data = self.target.program.layout.data;
        let is_labelled = data.start > u16::MAX.into() && data.contains(self.function.split(address).1);
        is_labelled.then_some(Check::Within(address, data.start as u32, (data.end - 1) as u32))
    }

    /// Learns that a check passed.
    fn pass(&mut self, check: Check) -> Option<()> {
        match check {
            Check::NonZero(value) => self.learn_truth(value, true),
            Check::Aligned(value, alignment) => self.learn(value, Fact::aligned(alignment)),
            Check::Within(value, low, high) => self.learn(value, bounded(low, high)),
            Check::HostRoom => Some(()),
            Check::Mapped(address, _) => self.learn_mapped(address),
            Check::NoOverflow { subtracts, left, right, result } => {
                let (low, high) = self.exact(subtracts, left, right);
                (low <= MAX && high >= MIN).then_some(())?;
                self.learn(result, Fact::range(low.max(MIN), high.min(MAX)))
            }
        }
    }
}

fn bounded(low: u32, high: u32) -> Fact {
    Fact::range(low.into(), i64::from(low) + i64::from(high.wrapping_sub(low)))
}
