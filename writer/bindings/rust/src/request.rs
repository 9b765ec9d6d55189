//! Requests: spans that may end on another thread.

use crate::{ffi, is_recording, Name};
use std::sync::atomic::{AtomicU64, Ordering};

/// Clear of the counters and addresses that C code in the same process may use as ids.
static NEXT_ID: AtomicU64 = AtomicU64::new(1_000_000_000_000_000);

/// An open request, which ends when it is dropped. It may be sent, and held across an `.await`.
///
/// It takes the arguments of its linked spans. Its begin and its end link the innermost span.
#[derive(Debug)]
#[must_use = "it ends when it is dropped"]
pub struct Request {
    /// None if it began while nothing was recorded.
    id: Option<u64>,
}

impl Request {
    /// Begins a request with a new id.
    #[inline]
    pub fn begin(name: Name) -> Self {
        if !is_recording() {
            return Self { id: None };
        }
        // Relaxed: the ids need only differ.
        Self::with_id(name, NEXT_ID.fetch_add(1, Ordering::Relaxed))
    }

    /// Begins a request with an id that no other open request of the process has.
    #[inline]
    pub fn with_id(name: Name, id: u64) -> Self {
        if !is_recording() {
            return Self { id: None };
        }
        unsafe { ffi::passtrace_async_begin(name.0, id) }
        Self { id: Some(id) }
    }

    /// Its id, for [`link`]; `None` if it is not recorded.
    #[inline]
    pub fn id(&self) -> Option<u64> {
        self.id
    }

    /// Says that the innermost span works for this request.
    #[inline]
    pub fn link(&self) {
        if let Some(id) = self.id {
            link(id);
        }
    }
}

impl Drop for Request {
    #[inline]
    fn drop(&mut self) {
        if let Some(id) = self.id {
            unsafe { ffi::passtrace_async_end(id) }
        }
    }
}

/// Says that the innermost span works for the request with this id.
#[inline]
pub fn link(id: u64) {
    if is_recording() {
        unsafe { ffi::passtrace_link(id) }
    }
}
