//! What the kernel can say of the calling thread, and do with it.
#![allow(unsafe_code)]

use std::time::Duration;

/// The processor time that this thread has used.
pub(crate) fn thread_time() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is a valid place to write to.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

/// Keeps this thread on the `nth` of the cores that it may use, if there are so many.
/// Threads that share a core never contend.
pub fn pin_to_core(nth: usize) {
    // SAFETY: all zeros is an empty set, both calls are told its size, and each index is within it.
    unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&cores), &mut cores);
        let all = 0..libc::CPU_SETSIZE as usize;
        if let Some(core) = all.filter(|&core| libc::CPU_ISSET(core, &cores)).nth(nth) {
            libc::CPU_ZERO(&mut cores);
            libc::CPU_SET(core, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &cores);
        }
    }
}
