//! Interned names.

use crate::{ffi, text::with_c_text};
use std::sync::atomic::{AtomicU32, Ordering};

/// An interned text. It is never freed, so put what varies in a detail or an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub(crate) u32);

impl Name {
    /// Equal texts give one name. For a literal, [`name!`](crate::name!) looks it up only once.
    pub fn new(text: &str) -> Self {
        Self(with_c_text(&text, |text| unsafe {
            ffi::passtrace_intern(text)
        }))
    }
}

/// Where a macro keeps its name.
#[doc(hidden)]
pub struct CallSite {
    text: &'static str,
    name: AtomicU32,
}

impl CallSite {
    pub const fn new(text: &'static str) -> Self {
        let name = AtomicU32::new(0);
        Self { text, name }
    }

    #[inline]
    pub fn name(&self) -> Name {
        // Acquire: pairs with intern(), so that the name is defined before this thread uses it.
        match self.name.load(Ordering::Acquire) {
            0 => self.intern(),
            known => Name(known),
        }
    }

    #[cold]
    fn intern(&self) -> Name {
        let name = Name::new(self.text);
        // Release: pairs with name().
        self.name.store(name.0, Ordering::Release);
        name
    }
}
