//! What happens at a fault: the program's own handler takes it, or SPIM's default one, or it ends the run.

use crate::dialect::Rules;
use crate::isa::{Invalid, Op, Reg};
use crate::machine::Machine;
use crate::stop::{Access, Fault, Stop};

// Bits of the Status register.
pub(crate) const INTERRUPT_ENABLE: u32 = 1;
pub(crate) const EXCEPTION_LEVEL: u32 = 2;
/// The bit of the Cause register that says that the exception was in a delay slot.
const IN_DELAY_SLOT: u32 = 1 << 31;
/// How far below the stack an access is still taken for a stack that is too deep.
const STACK_REACH: u64 = 16 << 20;
/// The first address after the registers of the keyboard and the console.
const UNUSED_DEVICES: u32 = 0xffff_0010;

/// The cause code of a fault and SPIM's name for it, or `None` if no handler can catch it.
fn cause(fault: &Fault, rules: &Rules) -> Option<(u32, &'static str)> {
    Some(match fault {
        Fault::Unmapped { .. } if rules.unmapped_is_bus_error => (7, "Bad data address"),
        Fault::Unaligned { access, .. } | Fault::Unmapped { access, .. } => match access {
            Access::Load => (4, "Address error in inst/data fetch"),
            Access::Store => (5, "Address error in store"),
        },
        Fault::UnknownService(_)
        | Fault::BadInput { .. }
        | Fault::EndOfInput
        | Fault::HeapExhausted { .. }
        | Fault::BadBound(_) => (8, "Error in syscall"),
        Fault::Break => (9, "Breakpoint"),
        Fault::Invalid(Invalid::Undefined(_)) if rules.undefined_words_are_fatal => return None,
        Fault::Invalid(Invalid::Undefined(_) | Invalid::NoTlb) => (10, "Reserved instruction"),
        Fault::Overflow => (12, "Arithmetic overflow"),
        Fault::Trap => (13, "Trap"),
        Fault::NanComparison => (15, "Floating point"),
        Fault::Invalid(Invalid::OddDouble)
        | Fault::DivisionByZero
        | Fault::BadJump { .. }
        | Fault::RanOffTheEnd
        | Fault::InLibrary { .. }
        | Fault::Misuse(_)
        | Fault::Unscripted(_)
        | Fault::Aborted(_)
        | Fault::CannotReplay
        | Fault::Sanitizer { .. }
        | Fault::Unexplained(_) => return None,
    })
}

impl Machine<'_> {
    /// Passes a fault of `op`, the instruction at `pc`, to a handler, or gives it back if it is fatal.
    #[cold]
    pub fn raise(&mut self, stop: Stop, op: Op) -> Result<(), Stop> {
        let Stop::Fault(fault) = &stop else { return Err(stop) };
        if self.program.is_library(self.pc) {
            return Err(self.blame_library_call(fault.clone(), op).into());
        }
        let has_handler = self.program.has_handler();
        let Some((code, name)) = cause(fault, &self.rules) else { return Err(stop) };
        if !(has_handler || self.rules.exceptions_resume) || self.is_fatal(fault, op) {
            return Err(stop);
        }
        if let Fault::Unaligned { address, .. } | Fault::Unmapped { address, .. } = *fault {
            self.memory.set(Reg::BAD_ADDRESS, address);
            if let (Op::Load { dest, .. }, true) = (op, self.rules.failed_loads_give_zero) {
                self.memory.set(dest, 0);
            }
        }
        self.take_exception(code, name)
    }

    /// Goes to the program's handler, or else does what SPIM's would.
    fn take_exception(&mut self, code: u32, name: &str) -> Result<(), Stop> {
        if self.program.has_handler() {
            self.enter_handler(code);
            return Ok(());
        }
        self.host.output.write(format!("  Exception {code}  [{name}]  occurred and ignored\n").as_bytes())?;
        // Leave the registers as SPIM's own handler does.
        let status = self.memory.get(Reg::STATUS);
        self.memory.set(Reg::K0, status | EXCEPTION_LEVEL | INTERRUPT_ENABLE);
        self.memory.set(Reg::K1, self.memory.get(Reg::AT));
        self.memory.set(Reg::STATUS, status & !EXCEPTION_LEVEL | INTERRUPT_ENABLE);
        self.memory.set(Reg::CAUSE, 0);
        self.memory.set(Reg::EPC, self.pc.wrapping_add(4));
        self.pc = self.delayed_jump.take().unwrap_or(self.pc.wrapping_add(4));
        Ok(())
    }

    fn enter_handler(&mut self, code: u32) {
        let (status, old_cause) = (self.memory.get(Reg::STATUS), self.memory.get(Reg::CAUSE));
        let mut cause = old_cause & self.rules.cause_bits_kept | code << 2;
        let jump = self.delayed_jump.take();
        let is_in_slot = jump.is_some() && self.rules.blames_jump_for_slot;
        if status & EXCEPTION_LEVEL != 0 && self.rules.nested_exceptions_keep_epc {
            cause |= old_cause & IN_DELAY_SLOT;
        } else if is_in_slot {
            cause |= IN_DELAY_SLOT;
            self.memory.set(Reg::EPC, self.pc.wrapping_sub(4));
        } else {
            self.memory.set(Reg::EPC, self.pc);
        }
        self.memory.set(Reg::CAUSE, cause);
        self.memory.set(Reg::STATUS, status | EXCEPTION_LEVEL);
        self.pc = jump.filter(|_| self.rules.slot_exceptions_miss_handler).unwrap_or(self.program.layout.handler);
    }

    /// Takes the exception for a `pc` in the middle of an instruction, and says whether there was one to take.
    #[cold]
    pub(crate) fn survive_unaligned_jump(&mut self) -> Result<bool, Stop> {
        let (target, is_handled) = (self.pc, self.program.has_handler() || self.rules.exceptions_resume);
        let is_inside = !target.is_multiple_of(4) && self.program.index_of(target & !3).is_some();
        if !(is_inside && is_handled && self.rules.unaligned_jumps_are_exceptions) {
            return Ok(false);
        }
        self.memory.set(Reg::BAD_ADDRESS, target);
        self.pc = target & !3;
        self.take_exception(6, "Bad instruction address").map(|()| true)
    }

    /// Whether the dialect ends the run at this fault, even though it has a cause code.
    fn is_fatal(&self, fault: &Fault, op: Op) -> bool {
        let (rules, bottom) = (&self.rules, self.program.layout.stack.start);
        match *fault {
            _ if op == Op::Syscall && rules.service_faults_are_fatal => true,
            Fault::Unmapped { address: UNUSED_DEVICES.., .. } => rules.unused_device_addresses_are_fatal,
            Fault::Unmapped { address, .. } => {
                rules.stack_overflow_is_fatal && (bottom.saturating_sub(STACK_REACH)..bottom).contains(&address.into())
            }
            _ => false,
        }
    }

    /// Names the C function that a fault happened in, and moves `pc` to the program's call of it
    /// if that can be found.
    fn blame_library_call(&mut self, fault: Fault, op: Op) -> Fault {
        let (program, symbol) = (self.program, self.program.symbol_before(self.pc));
        let cause = if let Fault::InLibrary { cause, .. } = fault { cause } else { Box::new(fault) };
        // The library's helpers are named for the function that they serve, as `qsort.merge` is.
        let function = symbol.and_then(|symbol| symbol.name.split('.').next()).unwrap_or_default().to_owned();
        // After a tail call `$ra` leads further out, so the last jump is the better guide if it came here.
        let linked = self.memory.get(Reg::RA).wrapping_sub(if program.delay_slots { 8 } else { 4 });
        let last_jump = Some(self.memory.get(Reg::LAST_JUMP)).filter(|&jump| {
            let target = symbol.map(|symbol| symbol.address).filter(|_| op == Op::Syscall);
            matches!(program.op_at(jump), Some(Op::Branch { target: own, link: Reg::ZERO, .. }) if Some(own) == target)
        });
        let call = last_jump.unwrap_or(linked);
        if program.index_of(call).is_some() && !program.is_startup(call) {
            self.pc = call;
        }
        Fault::InLibrary { function, cause }
    }
}
