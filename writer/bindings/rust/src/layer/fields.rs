//! The fields of `tracing`'s spans and events, as arguments.

use crate::{arg, Name};
use std::cell::Cell;
use std::fmt::Debug;
use tracing_core::field::{Field, Visit};

const CACHED_NAMES: usize = 251;

/// Interns a call site's text, and remembers the name by the text's address.
pub fn name_of(text: &'static str) -> Name {
    type Slot = Cell<Option<(*const str, Name)>>;
    thread_local! {
        static CACHE: [Slot; CACHED_NAMES] = std::array::from_fn(|_| Cell::new(None));
    }
    CACHE.with(|cache| {
        let slot = &cache[text.as_ptr() as usize % CACHED_NAMES];
        match slot.get() {
            Some((known, name)) if std::ptr::eq(known, text) => name,
            _ => {
                let name = Name::new(text);
                slot.set(Some((text, name)));
                name
            }
        }
    })
}

enum Stored {
    Integer(i64),
    Real(f64),
    Text(String),
}

/// The latest value of each field.
#[derive(Default)]
pub struct Fields(Vec<(Name, Stored)>);

impl Fields {
    /// Gives them to the innermost span.
    pub fn write(&self) {
        for (key, value) in &self.0 {
            match value {
                Stored::Integer(value) => arg(*key, value),
                Stored::Real(value) => arg(*key, value),
                Stored::Text(value) => arg(*key, value),
            }
        }
    }

    pub fn update(&mut self, newer: Self) {
        self.0
            .retain(|(key, _)| newer.0.iter().all(|(newer_key, _)| newer_key != key));
        self.0.extend(newer.0);
    }

    fn push(&mut self, field: &Field, value: Stored) {
        self.0.push((name_of(field.name()), value));
    }

    fn push_integer(&mut self, field: &Field, value: impl TryInto<i64> + Debug + Copy) {
        match value.try_into() {
            Ok(value) => self.push(field, Stored::Integer(value)),
            Err(_) => self.record_debug(field, &value),
        }
    }
}

impl Visit for Fields {
    fn record_i64(&mut self, field: &Field, value: i64) {
        self.push_integer(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.push_integer(field, value);
    }

    fn record_i128(&mut self, field: &Field, value: i128) {
        self.push_integer(field, value);
    }

    fn record_u128(&mut self, field: &Field, value: u128) {
        self.push_integer(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.push_integer(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.push(field, Stored::Real(value));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.push(field, Stored::Text(value.into()));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.push(field, Stored::Text(format!("{value:?}")));
    }
}
