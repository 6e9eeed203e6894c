//! Handlers, and the signals that the program sends to itself.
//!
//! A handler runs as it does under Linux. The registers are saved on the stack, beside two instructions for it to
//! return to, which make the call that restores them. Only the interpreter makes the calls that can do either.

use super::call::{Answer, Call, require};
use super::process::PROCESS_ID;
use crate::host::Errno;
use crate::isa::Reg;
use crate::linux_state::Handler;
use crate::signals::{ALL, DEFAULT, IGNORE, ONCE, UNCATCHABLE, take_default_action};

const RETURN_FROM_HANDLER: u32 = 4193;
/// The flag `SA_NODEFER`: the signal is not blocked while its own handler runs.
const MAY_NEST: u32 = 1 << 30;
// The requests of `rt_sigprocmask`.
const BLOCK: u32 = 1;
const UNBLOCK: u32 = 2;
const SET_BLOCKED: u32 = 3;

// A handler's frame. It starts with room for the handler's arguments.
const CODE_OFFSET: u32 = 16;
const INFORMATION_OFFSET: u32 = 24;
const MASK_OFFSET: u32 = 152;
const RESUME_OFFSET: u32 = 168;
const REGISTERS_OFFSET: u32 = 172;
const FRAME_SIZE: u32 = 1024;
/// `li $v0, 4193` and `syscall`.
const CODE: [u32; 2] = [0x2402_0000 | RETURN_FROM_HANDLER, 0x0000_000c];

/// Whether a call may go on somewhere other than at the next instruction: `kill` and its kin, `rt_sigprocmask` and
/// `rt_sigreturn`.
pub fn may_run_handler(number: u32) -> bool {
    matches!(number, 4037 | 4236 | 4266 | 4195 | RETURN_FROM_HANDLER)
}

fn set_of(signal: u32) -> u128 {
    1 << (signal - 1)
}

fn words_of(set: u128) -> [u32; 4] {
    std::array::from_fn(|index| (set >> (32 * index)) as u32)
}

impl Call<'_, '_> {
    fn load_set(&self, address: u32) -> Answer<u128> {
        (0..4)
            .try_fold(0, |set, index| Ok(set | u128::from(self.word(address.wrapping_add(4 * index))?) << (32 * index)))
    }

    pub fn exchange_handler(&mut self) -> Answer {
        let [signal, new, dest] = [0, 1, 2].map(|position| self.arg(position));
        require(ALL.contains(&signal) && (new == 0 || !UNCATCHABLE.contains(&signal)), Errno::INVALID)?;
        let old = self.state().handlers.get(&signal).copied().unwrap_or_default();
        if new != 0 {
            let address = self.word(new.wrapping_add(4))?;
            // Native code for source has no way to leave for a handler.
            if address > IGNORE && self.machine.program.executable.is_none() {
                return self.refuse();
            }
            let handler = Handler { flags: self.word(new)?, address, mask: self.load_set(new.wrapping_add(8))? };
            self.state().handlers.insert(signal, handler);
        }
        if dest == 0 {
            Ok(0)
        } else {
            self.store_words(dest, &[&[old.flags, old.address][..], &words_of(old.mask)].concat())
        }
    }

    fn block(&mut self, set: u128) {
        self.state().blocked = UNCATCHABLE.into_iter().fold(set, |set, signal| set & !set_of(signal));
    }

    pub fn exchange_blocked(&mut self) -> Answer {
        let old = self.state().blocked;
        if self.arg(1) != 0 {
            let given = self.load_set(self.arg(1))?;
            self.block(match self.arg(0) {
                BLOCK => old | given,
                UNBLOCK => old & !given,
                SET_BLOCKED => given,
                _ => return Err(Errno::INVALID.into()),
            });
        }
        if self.arg(2) != 0 {
            self.store_words(self.arg(2), &words_of(old))?;
        }
        self.deliver()
    }

    pub fn store_pending(&mut self) -> Answer {
        let pending = words_of(self.state().pending);
        self.store_words(self.arg(0), &pending)
    }

    pub fn raise(&mut self, process: u32, signal: u32) -> Answer {
        require([0, PROCESS_ID, PROCESS_ID.wrapping_neg()].contains(&process), Errno::NO_SUCH_PROCESS)?;
        require(signal < ALL.end, Errno::INVALID)?;
        self.state().pending |= if signal == 0 { 0 } else { set_of(signal) };
        self.deliver()
    }

    /// Ends a call that has succeeded, and acts on the signals that are pending and not blocked.
    fn deliver(&mut self) -> Answer {
        loop {
            let state = self.state();
            let signal = (state.pending & !state.blocked).trailing_zeros() + 1;
            if !ALL.contains(&signal) {
                return Ok(0);
            }
            state.pending &= !set_of(signal);
            match state.handlers.get(&signal).copied().unwrap_or_default() {
                Handler { address: IGNORE, .. } => {}
                Handler { address: DEFAULT, .. } => take_default_action(signal)?,
                handler => return self.enter_handler(signal, handler),
            }
        }
    }

    fn enter_handler(&mut self, signal: u32, handler: Handler) -> Answer {
        let frame = self.machine.memory.get(Reg::SP).wrapping_sub(FRAME_SIZE) & !15;
        let blocked = self.state().blocked;
        let resume = self.machine.delayed_jump.unwrap_or(self.machine.pc.wrapping_add(4));
        let registers: Vec<u32> = Reg::visible().map(|register| self.machine.memory.get(register)).collect();
        self.store_fields(frame, FRAME_SIZE as usize, &[(INFORMATION_OFFSET as usize, 4, signal.into())])?;
        self.store_words(frame + CODE_OFFSET, &CODE)?;
        self.store_words(frame + MASK_OFFSET, &words_of(blocked))?;
        self.store_words(frame + RESUME_OFFSET, &[resume])?;
        self.store_words(frame + REGISTERS_OFFSET, &registers)?;
        self.block(blocked | handler.mask | if handler.flags & MAY_NEST == 0 { set_of(signal) } else { 0 });
        if handler.flags & ONCE != 0 {
            self.state().handlers.remove(&signal);
        }
        let given = [
            (Reg::A0, signal),
            (Reg::A1, frame + INFORMATION_OFFSET),
            (Reg::A2, frame + MASK_OFFSET),
            (Reg::T9, handler.address),
            (Reg::SP, frame),
            (Reg::RA, frame + CODE_OFFSET),
        ];
        given.into_iter().for_each(|(register, value)| self.machine.memory.set(register, value));
        self.machine.delayed_jump = Some(handler.address);
        Ok(0)
    }

    /// The call that ran the handler had succeeded, so this gives its result.
    pub fn return_from_handler(&mut self) -> Answer {
        if self.machine.program.executable.is_none() {
            return self.refuse();
        }
        let frame = self.machine.memory.get(Reg::SP);
        self.block(self.load_set(frame.wrapping_add(MASK_OFFSET))?);
        self.machine.delayed_jump = Some(self.word(frame.wrapping_add(RESUME_OFFSET))?);
        for (register, index) in Reg::visible().zip(0..) {
            self.machine.memory.set(register, self.word(frame.wrapping_add(REGISTERS_OFFSET + 4 * index))?);
        }
        self.deliver()
    }
}
