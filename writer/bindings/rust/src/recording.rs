//! Starting, ending and saving a recording.

use crate::{ffi, text::with_c_text, Name};
use std::ffi::CString;
use std::os::raw::c_int;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{io, mem, ptr};

/// What a thread does when its ring is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFull {
    /// Leaves events out, and counts them.
    Drop = 1,
    /// Waits for room.
    Block = 2,
}

/// How to record. What is not set comes from its variable, such as `PASSTRACE_FILE` for `file`.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is recorded until `start`"]
pub struct Options {
    file: Option<PathBuf>,
    on_full: Option<OnFull>,
    ring_size: u64,
    ring_dir: Option<PathBuf>,
    max_size: u64,
    dir_max_size: u64,
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

impl Options {
    /// Nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where to record; `%p` is the pid. An existing trace is kept: the new one gets a number.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.file = Some(path.into());
        self
    }

    /// What a thread does when its ring is full.
    pub fn on_full(mut self, choice: OnFull) -> Self {
        self.on_full = Some(choice);
        self
    }

    /// The size of each thread's ring.
    pub fn ring_size(mut self, bytes: u64) -> Self {
        self.ring_size = bytes;
        self
    }

    /// Where the ring file goes, if not beside the trace.
    pub fn ring_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.ring_dir = Some(path.into());
        self
    }

    /// Keeps only the newest so many bytes.
    pub fn max_size(mut self, bytes: u64) -> Self {
        self.max_size = bytes;
        self
    }

    /// Removes older traces to keep their folder within this.
    pub fn dir_max_size(mut self, bytes: u64) -> Self {
        self.dir_max_size = bytes;
        self
    }

    /// Starts recording, or joins `passtrace record`. Without a file it succeeds and records
    /// nothing. It fails if the process is recording already.
    pub fn start(&self) -> io::Result<()> {
        let file = self.file.as_deref().map(c_path).transpose()?;
        let ring_dir = self.ring_dir.as_deref().map(c_path).transpose()?;
        let options = ffi::Options {
            size: mem::size_of::<ffi::Options>(),
            file: file.as_ref().map_or(ptr::null(), |path| path.as_ptr()),
            on_full: self.on_full.map_or(0, |choice| choice as c_int),
            ring_size: self.ring_size,
            ring_dir: ring_dir.as_ref().map_or(ptr::null(), |path| path.as_ptr()),
            max_size: self.max_size,
            dir_max_size: self.dir_max_size,
        };
        ffi::result(unsafe { ffi::passtrace_start(&options) })
    }
}

/// [`Options::start`] with every option from the environment.
pub fn start() -> io::Result<()> {
    Options::new().start()
}

/// Returns once every event so far is in the trace file. Surviving a crash needs no flush.
pub fn flush() -> io::Result<()> {
    ffi::result(unsafe { ffi::passtrace_flush() })
}

/// Ends the recording, as exit does. The error is that of the first write that failed.
pub fn stop() -> io::Result<()> {
    ffi::result(unsafe { ffi::passtrace_stop() })
}

/// Whether events are wanted.
#[inline]
pub fn is_recording() -> bool {
    ffi::wants(ffi::WANTS_EVENTS)
}

/// Saves all that the trace holds now to one new file, while recording goes on.
pub fn snapshot(file: impl AsRef<Path>) -> io::Result<()> {
    let file = c_path(file.as_ref())?;
    ffi::result(unsafe { ffi::passtrace_snapshot(file.as_ptr()) })
}

/// Asks for a snapshot of the seconds around now, beside the trace, and returns at once.
pub fn trigger(reason: Name) {
    unsafe { ffi::passtrace_trigger(reason.0) }
}

/// From now on a fatal signal is recorded, with its stack.
pub fn catch_crashes() {
    unsafe { ffi::passtrace_catch_crashes() }
}

/// Gives this and every later recording a label, such as a version.
pub fn label(key: &str, value: &str) -> io::Result<()> {
    let (key, value) = (CString::new(key)?, CString::new(value)?);
    ffi::result(unsafe { ffi::passtrace_label(key.as_ptr(), value.as_ptr()) })
}

/// Names the calling thread. The default is the kernel's name for it, which has at most 15 bytes.
pub fn name_thread(name: &str) {
    with_c_text(&name, |name| unsafe { ffi::passtrace_thread_name(name) });
}
