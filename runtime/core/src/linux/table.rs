//! The system calls, by number.

use super::call::{Answer, answer};
use super::folders::{NO_FOLLOW, REMOVE_FOLDER, WORKING_FOLDER as HERE};
use super::process::PROCESS_ID;
use super::status::Form;
use super::time::Width::{Narrow, Wide};
use crate::host::flags::{CREATE, TRUNCATE, WRITE_ONLY};
use crate::host::{Attribute, Errno};
use crate::isa::{Reg, RegSet};
use crate::machine::Machine;
use crate::services::Service;
use crate::stop::Stop;

pub const EXIT: u32 = 4001;
pub const EXIT_GROUP: u32 = 4246;
const SET_THREAD_AREA: u32 = 4283;

const fn row(number: u32, name: &'static str, arguments: usize, run: fn(&mut Machine) -> Result<(), Stop>) -> Service {
    // Those after the fourth are on the stack.
    let registers = [Reg::A0, Reg::A1, Reg::A2, Reg::A3, Reg::SP];
    let reads = RegSet::of(registers.split_at(if arguments > 5 { 5 } else { arguments }).0);
    let writes = RegSet::of(&[Reg::V0, Reg::A3, if number == SET_THREAD_AREA { Reg::THREAD_POINTER } else { Reg::V0 }]);
    Service { number, reads, writes, writes_memory: true, description: name, run }
}

/// Each row has a number, a name, how many arguments it reads, and the expression for its result.
macro_rules! calls {
    ($call:ident; $($number:literal $name:ident $arguments:literal => $result:expr,)*) => {
        &[$(row($number, stringify!($name), $arguments, |machine| answer(machine, |$call| {
            let _ = &$call;
            $result
        }))),*]
    };
}

fn fail(errno: Errno) -> Answer {
    Err(errno.into())
}

#[rustfmt::skip]
static CALLS: &[Service] = calls![c;
    4001 exit 1 => c.exit(),
    4003 read 3 => c.read(c.arg(0), c.arg(1), c.arg(2)),
    4004 write 3 => c.write(c.arg(0), c.arg(1), c.arg(2)),
    4005 open 3 => c.open(HERE, c.arg(0), c.arg(1), c.arg(2)),
    4006 close 1 => c.close(c.arg(0)),
    4007 waitpid 0 => fail(Errno::NO_CHILD),
    4008 creat 2 => c.open(HERE, c.arg(0), WRITE_ONLY | CREATE | TRUNCATE, c.arg(1)),
    // A link could lead out of the folder that `--files` allows.
    4009 link 0 => fail(Errno::NOT_PERMITTED),
    4010 unlink 1 => c.remove(HERE, c.arg(0), 0),
    4012 chdir 1 => c.path(HERE, c.arg(0)).and_then(|name| c.enter(&name)),
    4013 time 1 => c.time(),
    4014 mknod 0 => fail(Errno::NOT_PERMITTED),
    4015 chmod 2 => c.set_by_name(HERE, c.arg(0), Attribute::Permissions(c.arg(1))),
    4016 lchown 3 => c.give_away(c.arg(1), c.arg(2)),
    4019 lseek 3 => c.seek_narrowly(),
    4020 getpid 0 => Ok(PROCESS_ID),
    4023 setuid 1 => c.give_away(c.arg(0), !0),
    4024 getuid 0 => Ok(c.machine.host.user()?.id),
    4033 access 2 => c.check_access(HERE, c.arg(0), c.arg(1)),
    4036 sync 0 => Ok(0),
    4037 kill 2 => c.raise(c.arg(0), c.arg(1)),
    4038 rename 2 => c.rename([HERE, c.arg(0)], [HERE, c.arg(1)], 0),
    4039 mkdir 2 => c.make_folder(HERE, c.arg(0), c.arg(1)),
    4040 rmdir 1 => c.remove(HERE, c.arg(0), REMOVE_FOLDER),
    4041 dup 1 => c.duplicate(c.arg(0), 0, 0),
    4043 times 1 => c.count_ticks(),
    4045 brk 1 => c.move_break(),
    4046 setgid 1 => c.give_away(!0, c.arg(0)),
    4047 getgid 0 => Ok(c.machine.host.user()?.group),
    4049 geteuid 0 => Ok(c.machine.host.user()?.id),
    4050 getegid 0 => Ok(c.machine.host.user()?.group),
    4054 ioctl 3 => c.control_device(),
    4055 fcntl 3 => c.control_descriptor(),
    4060 umask 1 => { let mask = c.arg(0) & 0o777; Ok(std::mem::replace(&mut c.state().creation_mask, mask)) },
    4063 dup2 2 => c.duplicate_onto(0),
    4064 getppid 0 => Ok(1),
    4065 getpgrp 0 => Ok(PROCESS_ID),
    4075 setrlimit 0 => Ok(0),
    4076 getrlimit 2 => c.store_limit(c.arg(0), c.arg(1), Narrow),
    4077 getrusage 2 => c.store_usage(),
    4078 gettimeofday 2 => c.store_time_of_day(),
    4080 getgroups 0 => Ok(0),
    4083 symlink 0 => fail(Errno::NOT_PERMITTED),
    4085 readlink 3 => c.read_link(HERE, c.arg(0), c.arg(1), c.arg(2)),
    4090 mmap 6 => c.map(1),
    4091 munmap 2 => c.unmap(c.arg(0), c.arg(1)),
    4092 truncate 2 => c.resize_by_name((c.arg(1) as i32).into()),
    4093 ftruncate 2 => c.resize((c.arg(1) as i32).into()),
    4094 fchmod 2 => c.set_by_descriptor(c.arg(0), Attribute::Permissions(c.arg(1))),
    4095 fchown 3 => c.give_away(c.arg(1), c.arg(2)),
    4106 stat 2 => c.store_status_at(HERE, c.arg(0), 0, c.arg(1), Form::Narrow),
    4107 lstat 2 => c.store_status_at(HERE, c.arg(0), NO_FOLLOW, c.arg(1), Form::Narrow),
    4108 fstat 2 => c.store_status_of(Form::Narrow),
    4114 wait4 0 => fail(Errno::NO_CHILD),
    4116 sysinfo 1 => c.describe_memory(),
    4118 fsync 1 => c.descriptor(c.arg(0)).map(|_| 0),
    4122 uname 1 => c.describe_system(),
    4125 mprotect 3 => c.protect(),
    4132 getpgid 0 => Ok(PROCESS_ID),
    4133 fchdir 1 => c.folder_name(c.arg(0)).and_then(|name| c.enter(&name)),
    4140 _llseek 5 => c.seek_widely(),
    // There is no other process to be kept out.
    4143 flock 1 => c.descriptor(c.arg(0)).map(|_| 0),
    4144 msync 0 => Ok(0),
    4145 readv 3 => c.for_each_buffer(|c, address, size| c.read(c.arg(0), address, size)),
    4146 writev 3 => c.for_each_buffer(|c, address, size| c.write(c.arg(0), address, size)),
    4147 cacheflush 0 => Ok(0),
    4152 fdatasync 1 => c.descriptor(c.arg(0)).map(|_| 0),
    4162 sched_yield 0 => Ok(0),
    4166 nanosleep 1 => c.sleep(None, c.arg(0), Narrow),
    4167 mremap 4 => c.remap(),
    // Shells ask this of their input, to learn whether a network service has started them.
    4171 getpeername 0 => fail(Errno::NOT_A_SOCKET),
    4172 getsockname 0 => fail(Errno::NOT_A_SOCKET),
    4188 poll 3 => c.poll(),
    4192 prctl 0 => fail(Errno::INVALID),
    4193 rt_sigreturn 5 => c.return_from_handler(),
    4194 rt_sigaction 3 => c.exchange_handler(),
    4195 rt_sigprocmask 3 => c.exchange_blocked(),
    4196 rt_sigpending 1 => c.store_pending(),
    4200 pread64 6 => c.at_offset(|c| c.read(c.arg(0), c.arg(1), c.arg(2))),
    4201 pwrite64 6 => c.at_offset(|c| c.write(c.arg(0), c.arg(1), c.arg(2))),
    4202 chown 3 => c.give_away(c.arg(1), c.arg(2)),
    4203 getcwd 2 => c.store_working_folder(),
    4206 sigaltstack 0 => Ok(0),
    // A program has to be ready to copy the bytes itself, since Linux cannot send every kind of file.
    4207 sendfile 0 => fail(Errno::INVALID),
    4210 mmap2 6 => c.map(4096),
    4211 truncate64 4 => c.resize_by_name(c.long([c.arg(2), c.arg(3)])),
    4212 ftruncate64 4 => c.resize(c.long([c.arg(2), c.arg(3)])),
    4213 stat64 2 => c.store_status_at(HERE, c.arg(0), 0, c.arg(1), Form::Wide),
    4214 lstat64 2 => c.store_status_at(HERE, c.arg(0), NO_FOLLOW, c.arg(1), Form::Wide),
    4215 fstat64 2 => c.store_status_of(Form::Wide),
    4218 madvise 3 => c.advise(),
    4219 getdents64 3 => c.read_folder(),
    4220 fcntl64 3 => c.control_descriptor(),
    4222 gettid 0 => Ok(PROCESS_ID),
    4236 tkill 2 => c.raise(c.arg(0), c.arg(1)),
    4237 sendfile64 0 => fail(Errno::INVALID),
    4238 futex 4 => c.futex(),
    4240 sched_getaffinity 3 => c.store_words(c.arg(2), &[1]).map(|_| 4),
    4246 exit_group 1 => c.exit(),
    4252 set_tid_address 0 => Ok(PROCESS_ID),
    4254 fadvise64 0 => Ok(0),
    4263 clock_gettime 2 => c.read_clock(Narrow),
    4264 clock_getres 2 => c.store_resolution(Narrow),
    4265 clock_nanosleep 3 => c.sleep((c.arg(1) != 0).then_some(c.arg(0)), c.arg(2), Narrow),
    4266 tgkill 3 => c.raise(c.arg(1), c.arg(2)),
    4283 set_thread_area 1 => { c.machine.memory.set(Reg::THREAD_POINTER, c.arg(0)); Ok(0) },
    4288 openat 4 => c.open(c.arg(0), c.arg(1), c.arg(2), c.arg(3)),
    4289 mkdirat 3 => c.make_folder(c.arg(0), c.arg(1), c.arg(2)),
    4290 mknodat 0 => fail(Errno::NOT_PERMITTED),
    4291 fchownat 4 => c.give_away(c.arg(2), c.arg(3)),
    4293 fstatat64 4 => c.store_status_at(c.arg(0), c.arg(1), c.arg(3), c.arg(2), Form::Wide),
    4294 unlinkat 3 => c.remove(c.arg(0), c.arg(1), c.arg(2)),
    4295 renameat 4 => c.rename([c.arg(0), c.arg(1)], [c.arg(2), c.arg(3)], 0),
    4296 linkat 0 => fail(Errno::NOT_PERMITTED),
    4297 symlinkat 0 => fail(Errno::NOT_PERMITTED),
    4298 readlinkat 4 => c.read_link(c.arg(0), c.arg(1), c.arg(2), c.arg(3)),
    4299 fchmodat 3 => c.set_by_name(c.arg(0), c.arg(1), Attribute::Permissions(c.arg(2))),
    4300 faccessat 3 => c.check_access(c.arg(0), c.arg(1), c.arg(2)),
    4309 set_robust_list 0 => Ok(0),
    4316 utimensat 4 => c.set_times(Narrow),
    4327 dup3 3 => c.duplicate_onto((c.arg(2) != 0).into()),
    4338 prlimit64 4 => c.store_limit(c.arg(1), c.arg(3), Wide),
    4351 renameat2 5 => c.stack_arg(4).and_then(|flags| c.rename([c.arg(0), c.arg(1)], [c.arg(2), c.arg(3)], flags)),
    4353 getrandom 2 => c.fill_randomly(c.arg(0), c.arg(1)),
    // A program expects this and `rseq` to be missing on some systems, so a report need not mention them.
    4360 copy_file_range 0 => fail(Errno::NO_SUCH_CALL),
    4366 statx 5 => c.stack_arg(4).and_then(|dest| c.store_status_at(c.arg(0), c.arg(1), c.arg(2), dest, Form::Extended)),
    4367 rseq 0 => fail(Errno::NO_SUCH_CALL),
    4403 clock_gettime64 2 => c.read_clock(Wide),
    4406 clock_getres_time64 2 => c.store_resolution(Wide),
    4407 clock_nanosleep_time64 3 => c.sleep((c.arg(1) != 0).then_some(c.arg(0)), c.arg(2), Wide),
    4412 utimensat_time64 4 => c.set_times(Wide),
    4422 futex_time64 4 => c.futex(),
    4439 faccessat2 3 => c.check_access(c.arg(0), c.arg(1), c.arg(2)),
];

static REFUSED: Service = row(0, "a call that mipsc does not have", 0, |machine| answer(machine, |call| call.refuse()));

/// Stands for them all, where the number is not known.
pub static ANY_CALL: Service = Service { number: EXIT, ..row(SET_THREAD_AREA, "any", 6, REFUSED.run) };

pub fn find(number: u32) -> &'static Service {
    CALLS.binary_search_by_key(&number, |call| call.number).map_or(&REFUSED, |position| &CALLS[position])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rows_are_in_order() {
        assert!(CALLS.is_sorted_by(|first, second| first.number < second.number));
    }
}
