//! Arguments of spans.

use crate::{ffi, is_recording, text::with_c_text, Name};
use std::borrow::Cow;
use std::fmt::{self, Display};

/// Gives the innermost open span an argument. A key's last value holds.
#[inline]
pub fn arg(key: Name, value: impl Value) {
    if is_recording() {
        value.record(key);
    }
}

/// What an argument can be: a number, a `bool` as 0 or 1, text, or `format_args!`.
pub trait Value {
    /// Calls [`arg()`] with what stands for this value.
    fn record(&self, key: Name);
}

fn record_text(key: Name, text: &dyn Display) {
    with_c_text(text, |text| unsafe { ffi::passtrace_arg_text(key.0, text) });
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        /// What does not fit an `i64` is kept exactly, as text.
        impl Value for $type {
            #[inline]
            fn record(&self, key: Name) {
                record_integer(key, *self);
            }
        }
    )*};
}
integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, bool);

#[inline]
fn record_integer(key: Name, value: impl TryInto<i64> + Display + Copy) {
    match value.try_into() {
        Ok(value) => unsafe { ffi::passtrace_arg_int(key.0, value) },
        Err(_) => record_text(key, &value),
    }
}

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl Value for $type {
            fn record(&self, key: Name) {
                record_text(key, &self);
            }
        }
    )*};
}
texts!(str, String, char, Cow<'_, str>, fmt::Arguments<'_>);

impl Value for std::path::Path {
    fn record(&self, key: Name) {
        record_text(key, &self.display());
    }
}

impl Value for std::path::PathBuf {
    fn record(&self, key: Name) {
        self.as_path().record(key);
    }
}

impl Value for f64 {
    #[inline]
    fn record(&self, key: Name) {
        unsafe { ffi::passtrace_arg_real(key.0, *self) }
    }
}

impl Value for f32 {
    #[inline]
    fn record(&self, key: Name) {
        f64::from(*self).record(key);
    }
}

impl<T: Value + ?Sized> Value for &T {
    #[inline]
    fn record(&self, key: Name) {
        (**self).record(key);
    }
}
