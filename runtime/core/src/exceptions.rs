//! Faults that the program survives: its own handler, or SPIM's default one.

use crate::isa::{Invalid, Op, Reg};
use crate::machine::Machine;
use crate::stop::{Access, Fault, Stop};

const EXCEPTION_LEVEL: u32 = 2;
const INTERRUPT_ENABLE: u32 = 1;
const CAUSE_BITS_KEPT: u32 = 0xffff_fc83;

/// The cause code of a fault and SPIM's name for it, or `None` if no handler can catch it.
fn cause(fault: &Fault, in_service: bool, bus_errors: bool) -> Option<(u32, &'static str)> {
    Some(match fault {
        _ if in_service && bus_errors => return None,
        Fault::Unmapped { .. } if bus_errors => (7, "Bad data address"),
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
        Fault::Invalid(Invalid::Undefined(_)) if !bus_errors => (10, "Reserved instruction"),
        Fault::Overflow => (12, "Arithmetic overflow"),
        Fault::Trap => (13, "Trap"),
        Fault::NanComparison => (15, "Floating point"),
        Fault::Invalid(_)
        | Fault::DivisionByZero
        | Fault::BadJump { .. }
        | Fault::RanOffTheEnd
        | Fault::CannotReplay
        | Fault::Sanitizer { .. }
        | Fault::Unexplained(_) => return None,
    })
}

impl Machine<'_> {
    /// Passes a fault of `op`, the instruction at `pc`, to a handler, or gives it back if it is fatal.
    #[cold]
    pub fn raise(&mut self, stop: Stop, op: Op) -> Result<(), Stop> {
        let has_handler = self.program.has_handler();
        let Stop::Fault(fault) = &stop else { return Err(stop) };
        let Some((code, name)) = cause(fault, op == Op::Syscall, self.rules.bus_errors) else { return Err(stop) };
        if !(has_handler || self.rules.exceptions_resume) || self.is_stack_overflow(fault) {
            return Err(stop);
        }
        if let Fault::Unaligned { address, .. } | Fault::Unmapped { address, .. } = *fault {
            self.memory.set(Reg::BAD_ADDRESS, address);
            if let (Op::Load { dest, .. }, true) = (op, self.rules.bus_errors) {
                self.memory.set(dest, 0);
            }
        }
        let status = self.memory.get(Reg::STATUS);
        if has_handler {
            let kept = if self.rules.bus_errors { 0 } else { self.memory.get(Reg::CAUSE) & CAUSE_BITS_KEPT };
            self.memory.set(Reg::CAUSE, kept | code << 2);
            self.memory.set(Reg::EPC, self.pc);
            self.memory.set(Reg::STATUS, status | EXCEPTION_LEVEL);
            self.delayed_jump = None;
            self.pc = self.program.layout.handler;
            return Ok(());
        }
        self.host.output.write(format!("  Exception {code}  [{name}]  occurred and ignored\n").as_bytes())?;
        // What SPIM's handler leaves behind.
        self.memory.set(Reg::K0, status | EXCEPTION_LEVEL | INTERRUPT_ENABLE);
        self.memory.set(Reg::K1, self.memory.get(Reg::AT));
        self.memory.set(Reg::STATUS, status & !EXCEPTION_LEVEL | INTERRUPT_ENABLE);
        self.memory.set(Reg::CAUSE, 0);
        self.memory.set(Reg::EPC, self.pc.wrapping_add(4));
        self.pc = self.delayed_jump.take().unwrap_or(self.pc.wrapping_add(4));
        Ok(())
    }

    /// SPIM ends the run at an access a little below the stack, which it takes for a stack too deep.
    fn is_stack_overflow(&self, fault: &Fault) -> bool {
        const REACH: u64 = 16 << 20;
        let bottom = self.program.layout.stack.start;
        let is_near = |address: u32| (bottom.saturating_sub(REACH)..bottom).contains(&address.into());
        self.rules.bus_errors && matches!(*fault, Fault::Unmapped { address, .. } if is_near(address))
    }
}
