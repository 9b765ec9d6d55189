//! Record which pass, request or function spent the time and the memory.
//!
//! ```
//! passtrace::start()?; // records to $PASSTRACE_FILE, or joins `passtrace record`
//! let _pass = passtrace::pass!("parse", "main.ml");
//! let _scope = passtrace::scope!("lex");
//! passtrace::arg!("bytes", 4096);
//! passtrace::count!("tokens", 812);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! Each macro interns its name once, and calls the function that takes a [`Name`]. Every call is
//! safe on any thread, before [`start`], after [`stop`] and in destructors.
#![warn(missing_docs, unsafe_op_in_unsafe_fn)]

mod allocator;
mod argument;
mod counter;
mod ffi;
#[cfg(feature = "tracing")]
mod layer;
mod macros;
mod name;
mod profile;
mod recording;
mod request;
mod scope;
mod text;

pub use allocator::Allocator;
pub use argument::{arg, Value};
pub use counter::{count, counter_value, level, peak, reset_counters};
#[cfg(feature = "tracing")]
pub use layer::Layer;
pub use name::{CallSite, Name};
pub use profile::{profile, reset_profile, Task};
pub use recording::{
    catch_crashes, flush, is_recording, label, name_thread, snapshot, start, stop, trigger, OnFull,
    Options,
};
pub use request::{link, Request};
pub use scope::{mark, Scope};
