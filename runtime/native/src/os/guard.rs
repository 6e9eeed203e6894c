//! Calls translated code on a stack of its own, with its traps caught.

use std::io;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;

use mipsc_core::memory::AddressSpace;

use super::cpu::{self, native_convention};
use super::memory::Mapping;
use super::system::{self, StackBounds};
use super::thread_state::{Landing, Position, THREAD, Unwound};

/// Translated code leaves this much of its stack for the services.
const SPARE: usize = 1 << 20;
/// A handler has a stack of its own, so that it can run however full the other one is.
const HANDLER_STACK_SIZE: usize = 1 << 17;
/// Inaccessible space below each stack, which turns an overflow into a trap.
const GAP: usize = 1 << 16;

pub struct NativeStack {
    memory: Range<*mut u8>,
}

/// Does `work` with this thread set up to run translated code. The stack is private so that guest calls can nest
/// as deeply as `room` allows, whatever thread they run on.
pub fn with_native_stack<T>(room: usize, work: impl FnOnce(&mut NativeStack) -> T) -> io::Result<T> {
    let size = room.next_multiple_of(GAP) + SPARE;
    let stack_offset = GAP + HANDLER_STACK_SIZE + GAP;
    let mut mapping = Mapping::reserve(stack_offset + size)?;
    mapping.allow(GAP as u64, HANDLER_STACK_SIZE as u64, true)?;
    mapping.allow(stack_offset as u64, size as u64, true)?;
    let at = |offset: usize| mapping.start().wrapping_add(offset);
    // SAFETY: that memory is writable and has no other use, and `_catching` is dropped before the mapping.
    let _catching = unsafe { system::catch_traps(at(GAP), HANDLER_STACK_SIZE) };
    Ok(work(&mut NativeStack { memory: at(stack_offset)..at(stack_offset + size) }))
}

impl NativeStack {
    /// The lowest stack pointer at which translated code may still call itself.
    pub fn floor(&self) -> usize {
        self.memory.start.addr() + SPARE
    }

    /// Runs `body` on this stack, and abandons it if a trap or an interruption comes while the
    /// processor is inside `code`.
    ///
    /// # Safety
    /// Whenever `body` is calling into `code`, its frames must hold nothing that needs dropping.
    pub unsafe fn call<F: FnMut()>(&mut self, code: Range<usize>, body: F) -> Result<(), Unwound> {
        native_convention! {
            fn call_body<F: FnMut()>(argument: *mut u8) {
                // SAFETY: `enter` passes on the pointer that it is given below, and has switched to that stack.
                unsafe {
                    let (bounds, body) = &mut *argument.cast::<(StackBounds, F)>();
                    bounds.install();
                    body();
                }
            }
        }
        let (own_stack, mut argument) = (StackBounds::current(), (StackBounds::of(&self.memory), body));
        let mut landing = Landing { position: Position::default(), code, unwound: None };
        let landing = &raw mut landing;
        THREAD.with(|thread| thread.landing.store(landing, SeqCst));
        // SAFETY: the stack is aligned, and unused while `self` is borrowed uniquely. The landing
        // outlives the call, and our caller vouches for the frames that a handler would skip.
        let unwound = unsafe {
            cpu::enter((&raw mut argument).cast(), call_body::<F>, &raw mut (*landing).position, self.memory.end);
            own_stack.install();
            (*landing).unwound
        };
        THREAD.with(|thread| thread.landing.store(null_mut(), SeqCst));
        unwound.map_or(Ok(()), Err)
    }
}
