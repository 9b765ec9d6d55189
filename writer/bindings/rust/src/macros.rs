//! The calls with a constant for a name.

/// The [`Name`](crate::Name) of a constant text, interned the first time.
#[macro_export]
macro_rules! name {
    ($text:expr) => {{
        static PASSTRACE_CALL_SITE: $crate::CallSite = $crate::CallSite::new($text);
        PASSTRACE_CALL_SITE.name()
    }};
}

/// A span until its [`Scope`](crate::Scope) is dropped. The detail is anything that is `Display`,
/// and is evaluated only while recording.
#[macro_export]
macro_rules! scope {
    ($name:expr $(,)?) => {
        if $crate::is_recording() {
            $crate::Scope::span($crate::name!($name))
        } else {
            $crate::Scope::none()
        }
    };
    ($name:expr, $detail:expr $(,)?) => {
        if $crate::is_recording() {
            $crate::Scope::span_with_detail($crate::name!($name), &$detail)
        } else {
            $crate::Scope::none()
        }
    };
}

/// A pass until its [`Scope`](crate::Scope) is dropped, with or without a detail.
#[macro_export]
macro_rules! pass {
    ($name:expr $(,)?) => {
        $crate::Scope::pass($crate::name!($name))
    };
    ($name:expr, $detail:expr $(,)?) => {
        $crate::Scope::pass_with_detail($crate::name!($name), &$detail)
    };
}

/// [`mark()`](crate::mark()): a point in time.
#[macro_export]
macro_rules! mark {
    ($name:expr $(,)?) => {
        if $crate::is_recording() {
            $crate::mark($crate::name!($name))
        }
    };
}

/// [`arg()`](crate::arg()): an argument of the innermost span, evaluated only while recording.
#[macro_export]
macro_rules! arg {
    ($key:expr, $value:expr $(,)?) => {
        if $crate::is_recording() {
            $crate::arg($crate::name!($key), &$value)
        }
    };
}

/// Begins a [`Request`](crate::Request).
#[macro_export]
macro_rules! request {
    ($name:expr $(,)?) => {
        $crate::Request::begin($crate::name!($name))
    };
}

/// [`count()`](crate::count()): adds to a sum.
#[macro_export]
macro_rules! count {
    ($name:expr, $delta:expr $(,)?) => {
        $crate::count($crate::name!($name), $delta)
    };
}

/// [`peak()`](crate::peak()): raises a maximum.
#[macro_export]
macro_rules! peak {
    ($name:expr, $value:expr $(,)?) => {
        $crate::peak($crate::name!($name), $value)
    };
}

/// [`level()`](crate::level()): sets a value over time.
#[macro_export]
macro_rules! level {
    ($name:expr, $value:expr $(,)?) => {
        $crate::level($crate::name!($name), $value)
    };
}

/// [`trigger()`](crate::trigger()): asks for a snapshot of the seconds around now.
#[macro_export]
macro_rules! trigger {
    ($reason:expr $(,)?) => {
        $crate::trigger($crate::name!($reason))
    };
}
