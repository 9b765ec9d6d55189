//! Spans, passes and marks.

use crate::{ffi, is_recording, text::with_c_text, Name};
use std::fmt::Display;
use std::marker::PhantomData;
use std::os::raw::{c_char, c_uint};
use std::ptr;

/// An open span, pass or task. Dropping it, as a panic does, ends it and all that is open inside.
///
/// Spans nest per thread, so it cannot be sent, and must not be held across an `.await`.
#[derive(Debug)]
#[must_use = "it ends when it is dropped: write `let _scope = ...`"]
pub struct Scope {
    /// 0 if nothing began.
    depth: c_uint,
    not_send: PhantomData<*const ()>,
}

impl Scope {
    #[inline]
    fn at(depth: c_uint) -> Self {
        let not_send = PhantomData;
        Self { depth, not_send }
    }

    /// The scope of whatever `begin` opens.
    pub(crate) fn opened_by(begin: impl FnOnce()) -> Self {
        let outer = unsafe { ffi::passtrace_depth() };
        begin();
        let inner = unsafe { ffi::passtrace_depth() };
        Self::at(if inner > outer { inner } else { 0 })
    }

    /// Ends what was left open inside it, so that it takes arguments again.
    #[cfg(feature = "tracing")]
    pub(crate) fn make_innermost(&self) {
        if self.depth != 0 {
            unsafe { ffi::passtrace_scope_end(self.depth + 1) }
        }
    }

    /// One that records nothing.
    #[inline]
    pub fn none() -> Self {
        Self::at(0)
    }

    /// Begins a span.
    #[inline]
    pub fn span(mut name: Name) -> Self {
        if !is_recording() {
            return Self::none();
        }
        // The text is read only for a name of 0, which no `Name` is.
        Self::at(unsafe { ffi::passtrace_scope_begin(&mut name.0, ptr::null()) })
    }

    /// Begins a span, with the file, function or request that it works on.
    #[inline]
    pub fn span_with_detail(name: Name, detail: impl Display) -> Self {
        if !is_recording() {
            return Self::none();
        }
        with_c_text(&detail, |detail| {
            Self::opened_by(|| unsafe { ffi::passtrace_begin_detail(name.0, detail) })
        })
    }

    fn begin_pass(name: Name, flags: c_uint, detail: *const c_char) -> Self {
        Self::opened_by(|| unsafe { ffi::passtrace_pass_begin_detail(name.0, flags, detail) })
    }

    /// Begins a pass: a span that also measures CPU time and the heap, even without a trace.
    pub fn pass(name: Name) -> Self {
        Self::begin_pass(name, 0, ptr::null())
    }

    /// Begins a pass, with what it works on.
    pub fn pass_with_detail(name: Name, detail: impl Display) -> Self {
        with_c_text(&detail, |detail| Self::begin_pass(name, 0, detail))
    }

    /// Begins a pass that [`profile`](crate::profile) gives one row with its latest sibling of
    /// that name.
    pub fn accumulating_pass(name: Name) -> Self {
        Self::begin_pass(name, ffi::ACCUMULATE, ptr::null())
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        if self.depth != 0 {
            unsafe { ffi::passtrace_scope_end(self.depth) }
        }
    }
}

/// A point in time.
#[inline]
pub fn mark(name: Name) {
    if is_recording() {
        unsafe { ffi::passtrace_mark(name.0) }
    }
}
