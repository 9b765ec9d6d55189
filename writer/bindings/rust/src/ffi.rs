//! The declarations of passtrace.h that the crate uses.
//!
//! The library accepts every call on any thread and in any order, and copies the texts that it is
//! given. So all that an `unsafe` call must ensure is that its pointers are valid while it lasts.

use std::os::raw::{c_char, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicI32, Ordering};

pub const WANTS_EVENTS: c_int = 1;
pub const WANTS_ALLOCATIONS: c_int = 2;
pub const ACCUMULATE: c_uint = 1;
pub const HEAP_FROM_MALLOC: c_uint = 1;

#[repr(C)]
pub struct Options {
    pub size: usize,
    pub file: *const c_char,
    pub on_full: c_int,
    pub ring_size: u64,
    pub ring_dir: *const c_char,
    pub max_size: u64,
    pub dir_max_size: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Task {
    id: u64,
    pass: u64,
    purpose: u32,
    pass_name: u32,
    row: u32,
    resets: u32,
}

extern "C" {
    static passtrace_recording: AtomicI32;

    pub fn passtrace_start(options: *const Options) -> c_int;
    pub fn passtrace_flush() -> c_int;
    pub fn passtrace_stop() -> c_int;
    pub fn passtrace_snapshot(file: *const c_char) -> c_int;
    pub fn passtrace_trigger(reason: u32);
    pub fn passtrace_catch_crashes();
    pub fn passtrace_label(key: *const c_char, value: *const c_char) -> c_int;
    pub fn passtrace_intern(text: *const c_char) -> u32;
    pub fn passtrace_thread_name(name: *const c_char);

    pub fn passtrace_scope_begin(cache: *mut u32, text: *const c_char) -> c_uint;
    pub fn passtrace_scope_end(scope: c_uint);
    pub fn passtrace_begin_detail(name: u32, detail: *const c_char);
    pub fn passtrace_depth() -> c_uint;
    pub fn passtrace_mark(name: u32);

    pub fn passtrace_arg_int(key: u32, value: i64);
    pub fn passtrace_arg_real(key: u32, value: f64);
    pub fn passtrace_arg_text(key: u32, value: *const c_char);
    pub fn passtrace_async_begin(name: u32, id: u64);
    pub fn passtrace_async_end(id: u64);
    pub fn passtrace_link(id: u64);

    pub fn passtrace_pass_begin_detail(name: u32, flags: c_uint, detail: *const c_char);
    pub fn passtrace_profile_print(file: *mut c_void, columns: c_uint);
    pub fn passtrace_profile_reset();
    pub fn passtrace_columns_parse(list: *const c_char, columns: *mut c_uint) -> c_int;
    pub fn passtrace_task_create(purpose: *const c_char) -> Task;
    pub fn passtrace_task_begin(task: Task);

    pub fn passtrace_count(name: u32, delta: i64);
    pub fn passtrace_peak(name: u32, value: i64);
    pub fn passtrace_level(name: u32, value: i64);
    pub fn passtrace_counter_value(name: u32) -> i64;
    pub fn passtrace_counters_reset();

    pub fn passtrace_heap_create(name: *const c_char, flags: c_uint) -> u32;
    pub fn passtrace_heap_alloc(heap: u32, address: *const u8, size: usize);
    pub fn passtrace_heap_free(heap: u32, address: *const u8);
}

#[inline]
pub fn wants(bits: c_int) -> bool {
    // Relaxed: only a hint; the library checks again.
    unsafe { passtrace_recording.load(Ordering::Relaxed) & bits != 0 }
}

/// For a call that returns 0 or -errno.
pub fn result(code: c_int) -> std::io::Result<()> {
    match code {
        0 => Ok(()),
        _ => Err(std::io::Error::from_raw_os_error(-code)),
    }
}
