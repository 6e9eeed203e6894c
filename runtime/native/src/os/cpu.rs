//! The calling convention of translated code, and the switch to its stack.

use std::arch::naked_asm;

use super::thread_state::Position;

/// Gives a function, or a function pointer's type, the convention that translated code uses. On
/// x86-64 that is System V's on every system, so the translator need not know about Windows.
#[cfg(target_arch = "x86_64")]
macro_rules! native_convention {
    (fn $($rest:tt)*) => { extern "sysv64" fn $($rest)* };
    (type $name:ident = fn $($rest:tt)*) => { type $name = unsafe extern "sysv64" fn $($rest)*; };
}
#[cfg(target_arch = "aarch64")]
macro_rules! native_convention {
    (fn $($rest:tt)*) => { extern "C" fn $($rest)* };
    (type $name:ident = fn $($rest:tt)*) => { type $name = unsafe extern "C" fn $($rest)*; };
}
pub(crate) use native_convention;

native_convention!(type Body = fn(*mut u8));

/// Calls `body(argument)` on the stack that ends at `stack`. First it saves the callee-saved
/// registers, and stores in `landing` a position that restores them and returns from here.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub(super) unsafe extern "sysv64" fn enter(argument: *mut u8, body: Body, landing: *mut Position, stack: *mut u8) {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "push rbx",
        "push r12",
        "push r13",
        "push r14",
        "push r15",
        "push rax",
        "mov [rdx], rsp",
        "lea rax, [rip + 2f]",
        "mov [rdx + 8], rax",
        "mov rsp, rcx",
        "call rsi",
        "lea rsp, [rbp - 48]",
        "2:",
        "pop rax",
        "pop r15",
        "pop r14",
        "pop r13",
        "pop r12",
        "pop rbx",
        "pop rbp",
        "ret",
    )
}

/// The same for AArch64.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
pub(super) unsafe extern "C" fn enter(argument: *mut u8, body: Body, landing: *mut Position, stack: *mut u8) {
    naked_asm!(
        "stp x29, x30, [sp, #-160]!",
        "mov x29, sp",
        "stp x19, x20, [sp, #16]",
        "stp x21, x22, [sp, #32]",
        "stp x23, x24, [sp, #48]",
        "stp x25, x26, [sp, #64]",
        "stp x27, x28, [sp, #80]",
        "stp d8, d9, [sp, #96]",
        "stp d10, d11, [sp, #112]",
        "stp d12, d13, [sp, #128]",
        "stp d14, d15, [sp, #144]",
        "adr x9, 2f",
        "stp x29, x9, [x2]",
        "mov sp, x3",
        "blr x1",
        "mov sp, x29",
        "2:",
        "ldp x19, x20, [sp, #16]",
        "ldp x21, x22, [sp, #32]",
        "ldp x23, x24, [sp, #48]",
        "ldp x25, x26, [sp, #64]",
        "ldp x27, x28, [sp, #80]",
        "ldp d8, d9, [sp, #96]",
        "ldp d10, d11, [sp, #112]",
        "ldp d12, d13, [sp, #128]",
        "ldp d14, d15, [sp, #144]",
        "ldp x29, x30, [sp], #160",
        "ret",
    )
}
