//! Where each system keeps an interrupted thread's stack pointer and instruction pointer.

use libc::ucontext_t;

/// Pointers to the saved stack pointer and instruction pointer, in that order.
///
/// # Safety
/// `context` must be the one that the running signal handler was given.
pub unsafe fn saved_position(context: *mut ucontext_t) -> [*mut usize; 2] {
    // SAFETY: the kernel keeps the context, and what it points to, alive until the handler returns.
    unsafe {
        let registers = &raw mut (*context).uc_mcontext;
        cfg_select! {
            all(target_os = "linux", target_arch = "x86_64") => {
                [libc::REG_RSP, libc::REG_RIP].map(|index| (&raw mut (*registers).gregs[index as usize]).cast())
            }
            all(target_os = "linux", target_arch = "aarch64") => {
                [(&raw mut (*registers).sp).cast(), (&raw mut (*registers).pc).cast()]
            }
            all(target_os = "macos", target_arch = "x86_64") => {
                [(&raw mut (**registers).__ss.__rsp).cast(), (&raw mut (**registers).__ss.__rip).cast()]
            }
            all(target_os = "macos", target_arch = "aarch64") => {
                [(&raw mut (**registers).__ss.__sp).cast(), (&raw mut (**registers).__ss.__pc).cast()]
            }
        }
    }
}
