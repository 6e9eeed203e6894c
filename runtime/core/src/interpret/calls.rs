//! The call stack, inferred from links and returns, for fault reports.

use std::collections::VecDeque;

use crate::isa::{Op, Reg};

/// Older frames are forgotten, so that `jal` used as a goto takes bounded memory.
const MOST_FRAMES: usize = 1 << 16;
/// How many frames a return may skip, as `longjmp` does, and still be recognised.
const DEEPEST_RETURN: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub struct Frame {
    pub call: u32,
    pub routine: u32,
    pub return_address: u32,
}

#[derive(Default)]
pub struct CallStack {
    pub frames: VecDeque<Frame>,
    pub forgotten: u64,
    /// The first `jr $ra` that went to the return address of a call that had already returned,
    /// and that call.
    pub lost_return: Option<(u32, Frame)>,
    last_returned: Option<Frame>,
}

impl CallStack {
    /// What still holds of a trace that stopped short of the end.
    pub fn without_frames(self) -> CallStack {
        CallStack { lost_return: self.lost_return, ..CallStack::default() }
    }

    /// Notes that `op`, at `pc`, went to `target`.
    pub(super) fn observe(&mut self, op: Op, pc: u32, target: u32, delay_slots: bool) {
        match op {
            Op::Branch { link, .. } | Op::JumpRegister { link, .. } if link != Reg::ZERO => {
                if self.frames.len() == MOST_FRAMES {
                    self.frames.pop_front();
                    self.forgotten += 1;
                }
                let return_address = pc.wrapping_add(if delay_slots { 8 } else { 4 });
                self.frames.push_back(Frame { call: pc, routine: target, return_address });
            }
            Op::JumpRegister { target: register, .. } => {
                match self.frames.iter().rev().take(DEEPEST_RETURN).position(|frame| frame.return_address == target) {
                    Some(skipped) => {
                        self.frames.truncate(self.frames.len() - skipped);
                        self.last_returned = self.frames.pop_back();
                    }
                    None if register == Reg::RA && self.lost_return.is_none() => {
                        let stale = self.last_returned.filter(|frame| frame.return_address == target);
                        self.lost_return = stale.map(|frame| (pc, frame));
                    }
                    None => {}
                }
            }
            _ => {}
        }
    }
}
