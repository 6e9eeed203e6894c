//! The calls in progress. MIPS has no call stack of its own, so this infers one from the jumps that are taken: a jump
//! that saves a return address is a call, and a jump to a saved return address is a return.

use std::collections::VecDeque;

use crate::isa::{Op, Reg};

/// Older frames are forgotten, so that `jal` used as a goto takes bounded memory.
pub const MOST_FRAMES: usize = 1 << 16;
/// How many frames a return may skip, as `longjmp` does, and still be recognised.
const DEEPEST_RETURN: usize = 64;

/// One call in progress. Each field is an address.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Frame {
    pub call: u32,
    pub routine: u32,
    pub return_address: u32,
    /// What `$sp` was at the call.
    pub stack_pointer: u32,
}

/// What a jump that was taken did to the calls in progress.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Transfer {
    Call(Frame),
    /// The return from `frame`, which also ended `skipped` calls inside it.
    Return {
        frame: Frame,
        skipped: usize,
    },
    /// A `jr $ra` that went to the return address of no call in progress.
    StrayReturn,
    Jump,
}

#[derive(Clone, Default)]
pub struct CallStack {
    /// The innermost is last.
    pub frames: VecDeque<Frame>,
    /// How many older frames there are than those that are kept.
    pub forgotten: u64,
}

impl CallStack {
    pub const EMPTY: CallStack = CallStack { frames: VecDeque::new(), forgotten: 0 };

    pub fn depth(&self) -> u64 {
        self.frames.len() as u64 + self.forgotten
    }

    #[inline(always)]
    pub(super) fn push(&mut self, frame: Frame) {
        if self.frames.len() == MOST_FRAMES {
            self.frames.pop_front();
            self.forgotten += 1;
        }
        self.frames.push_back(frame);
    }

    /// Ends the innermost call if `target` is its return address, as it nearly always is.
    #[inline(always)]
    pub(super) fn pop_to(&mut self, target: u32) -> bool {
        self.frames.back().is_some_and(|frame| frame.return_address == target) && self.frames.pop_back().is_some()
    }

    /// Notes that `op`, at `pc`, went to `target`.
    pub(super) fn note_jump(
        &mut self,
        op: Op,
        pc: u32,
        target: u32,
        stack_pointer: u32,
        delay_slots: bool,
    ) -> Transfer {
        match op {
            // This is how position-independent code finds its own address.
            Op::Branch { .. } if delay_slots && target == pc.wrapping_add(8) => Transfer::Jump,
            Op::Branch { link, .. } | Op::JumpRegister { link, .. } if link != Reg::ZERO => {
                let return_address = pc.wrapping_add(if delay_slots { 8 } else { 4 });
                let frame = Frame { call: pc, routine: target, return_address, stack_pointer };
                self.push(frame);
                Transfer::Call(frame)
            }
            Op::JumpRegister { target: register, .. } => {
                let mut recent = self.frames.iter().rev().take(DEEPEST_RETURN).enumerate();
                match recent.find(|(_, frame)| frame.return_address == target) {
                    Some((skipped, &frame)) => {
                        self.frames.truncate(self.frames.len() - skipped - 1);
                        Transfer::Return { frame, skipped }
                    }
                    // Once the frames that are kept have run out, this is probably the return from a forgotten one.
                    None if register == Reg::RA && self.frames.is_empty() && self.forgotten > 0 => {
                        self.forgotten -= 1;
                        Transfer::Jump
                    }
                    None if register == Reg::RA => Transfer::StrayReturn,
                    None => Transfer::Jump,
                }
            }
            _ => Transfer::Jump,
        }
    }
}
