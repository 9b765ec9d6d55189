//! The table of passes, and the tasks that work for them.

use crate::{ffi, text::with_c_text, Scope};
use std::ffi::CString;
use std::os::raw::{c_char, c_int, c_void};
use std::{io, ptr, slice};

extern "C" {
    fn open_memstream(text: *mut *mut c_char, size: *mut usize) -> *mut c_void;
    fn fclose(file: *mut c_void) -> c_int;
    fn free(block: *mut c_void);
}

/// The passes that have ended, as a table with the listed columns, such as `"time,alloc"`.
pub fn profile(columns: &str) -> io::Result<String> {
    let list = CString::new(columns)?;
    let (mut bits, mut text, mut size) = (0, ptr::null_mut(), 0);
    ffi::result(unsafe { ffi::passtrace_columns_parse(list.as_ptr(), &mut bits) })?;
    // The stream sets `text` and `size` as it closes, and leaves the block to us.
    unsafe {
        let file = open_memstream(&mut text, &mut size);
        if file.is_null() {
            return Err(io::Error::last_os_error());
        }
        ffi::passtrace_profile_print(file, bits);
        let table = if fclose(file) != 0 || text.is_null() {
            Err(io::Error::last_os_error())
        } else {
            Ok(String::from_utf8_lossy(slice::from_raw_parts(text.cast(), size)).into_owned())
        };
        free(text.cast());
        table
    }
}

/// Empties that table. The trace keeps every call.
pub fn reset_profile() {
    unsafe { ffi::passtrace_profile_reset() }
}

/// Work that other threads do for a pass.
#[derive(Clone, Copy, Debug)]
pub struct Task(ffi::Task);

impl Task {
    /// A task for the pass that is open here.
    pub fn new(purpose: &str) -> Self {
        Self(with_c_text(&purpose, |purpose| unsafe {
            ffi::passtrace_task_create(purpose)
        }))
    }

    /// Begins a piece of it, on any thread, also after its pass has ended.
    pub fn begin(self) -> Scope {
        Scope::opened_by(|| unsafe { ffi::passtrace_task_begin(self.0) })
    }
}
