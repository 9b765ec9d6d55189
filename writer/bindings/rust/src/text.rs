//! Rust's text as a C string, without an allocation that would be charged to the program.

use std::fmt::{self, Display, Write};
use std::mem::MaybeUninit;
use std::os::raw::c_char;

/// One more than the library keeps, so that it sees a longer text, and counts it as cut.
const MAX_BYTES: usize = 16384 + 1;

struct Buffer<'a> {
    bytes: &'a mut [MaybeUninit<u8>],
    length: usize,
}

impl Buffer<'_> {
    /// Fails once it is full, which ends the formatting of a huge value.
    fn push(&mut self, text: &[u8]) -> fmt::Result {
        let room = &mut self.bytes[self.length..MAX_BYTES];
        for (place, byte) in room.iter_mut().zip(text) {
            place.write(*byte);
        }
        self.length += text.len().min(room.len());
        match self.length {
            MAX_BYTES => Err(fmt::Error),
            _ => Ok(()),
        }
    }
}

impl Write for Buffer<'_> {
    fn write_str(&mut self, mut text: &str) -> fmt::Result {
        while let Some((before, after)) = text.split_once('\0') {
            self.push(before.as_bytes())?;
            self.push(b"\\0")?;
            text = after;
        }
        self.push(text.as_bytes())
    }
}

/// The pointer is valid during `call`. Never inlined, so that only this frame has the buffer.
#[inline(never)]
pub fn with_c_text<T>(text: &dyn Display, call: impl FnOnce(*const c_char) -> T) -> T {
    let mut bytes = [MaybeUninit::uninit(); MAX_BYTES + 1];
    let mut buffer = Buffer {
        bytes: &mut bytes,
        length: 0,
    };
    // After an error, what was written so far is still the best that there is.
    let _ = write!(buffer, "{text}");
    buffer.bytes[buffer.length].write(0);
    call(bytes.as_ptr().cast())
}
