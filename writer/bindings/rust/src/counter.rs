//! Counters. They work without a trace too, and a name keeps the kind of its first use.

use crate::{ffi, Name};

/// Adds to a sum, which is charged to the innermost span.
#[inline]
pub fn count(name: Name, delta: i64) {
    unsafe { ffi::passtrace_count(name.0, delta) }
}

/// Raises a maximum, which is charged to the innermost span.
#[inline]
pub fn peak(name: Name, value: i64) {
    unsafe { ffi::passtrace_peak(name.0, value) }
}

/// Sets a value over time, such as a queue's length.
#[inline]
pub fn level(name: Name, value: i64) {
    unsafe { ffi::passtrace_level(name.0, value) }
}

/// The sum or the maximum over all threads, or the last level, since the last reset.
pub fn counter_value(name: Name) -> i64 {
    unsafe { ffi::passtrace_counter_value(name.0) }
}

/// Starts [`counter_value`] again from zero. The trace is not changed.
pub fn reset_counters() {
    unsafe { ffi::passtrace_counters_reset() }
}
