//! A process of its own for one run, so that nothing it does can touch another.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsRawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::sys;

/// A copy of this process, working out some bytes. Dropping it ends it.
pub struct Child {
    id: i32,
    pipe: PipeReader,
    received: Vec<u8>,
}

impl Child {
    /// Runs `work` in a copy of this process, where no other thread exists: `work` must not need
    /// a lock that another thread may hold.
    pub fn spawn(work: impl FnOnce() -> Vec<u8>) -> io::Result<Child> {
        let (pipe, mut writer) = io::pipe()?;
        // SAFETY: the child runs only `work` and then exits; the C library keeps its allocator usable.
        match unsafe { sys::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                // SAFETY: this option takes one integer. It ends the child when its parent goes.
                unsafe { sys::prctl(sys::PR_SET_PDEATHSIG, sys::SIGKILL as usize) };
                let sent = catch_unwind(AssertUnwindSafe(work)).is_ok_and(|bytes| writer.write_all(&bytes).is_ok());
                sys::_exit(i32::from(!sent))
            }
            id => Ok(Child { id, pipe, received: Vec::new() }),
        }
    }

    /// What the child sent, which is cut short if it crashed.
    pub fn into_bytes(mut self) -> Vec<u8> {
        std::mem::take(&mut self.received)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        sys::kill(self.id, sys::SIGKILL);
        // SAFETY: a null status is allowed, and the id is this process's own child.
        unsafe { sys::waitpid(self.id, std::ptr::null_mut(), 0) };
    }
}

/// Collects what the children send until one of them ends, and gives its position.
pub fn wait_for_any<'a>(children: impl IntoIterator<Item = &'a mut Child>) -> usize {
    let (mut children, mut buffer) = (Vec::from_iter(children), [0; 1 << 14]);
    loop {
        let watch =
            |child: &&mut Child| sys::Poll { descriptor: child.pipe.as_raw_fd(), events: sys::POLLIN, happened: 0 };
        let mut watched: Vec<sys::Poll> = children.iter().map(watch).collect();
        sys::wait(&mut watched, -1);
        for (position, child) in children.iter_mut().enumerate().filter(|(at, _)| watched[*at].happened != 0) {
            match child.pipe.read(&mut buffer) {
                Ok(0) | Err(_) => return position,
                Ok(count) => child.received.extend(&buffer[..count]),
            }
        }
    }
}
