//! Records what the `tracing` crate reports.

mod fields;

use crate::{is_recording, link, mark, name, Request, Scope};
use fields::{name_of, Fields};
use std::cell::RefCell;
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Event, Metadata, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::{LookupSpan, SpanRef};

/// A layer for `tracing_subscriber`.
///
/// Each entry of a span, such as one poll of a future, is a span with the fields as its arguments.
/// A span without a parent is also a request, from its creation until it closes; its entries and
/// its descendants' are linked to that, on whichever thread. An event is a mark.
#[derive(Clone, Copy, Default)]
pub struct Layer {
    is_request: Option<fn(&Metadata<'_>) -> bool>,
}

impl Layer {
    /// The spans without a parent are the requests.
    pub fn new() -> Self {
        Self::default()
    }

    /// The spans that `is_request` accepts are the requests.
    pub fn with_requests(is_request: fn(&Metadata<'_>) -> bool) -> Self {
        let is_request = Some(is_request);
        Self { is_request }
    }
}

/// Kept with each span that was created while recording.
struct State {
    fields: Fields,
    /// How often the fields have changed.
    version: u64,
    own_request: Option<Request>,
    /// Its own, or that of its nearest ancestor with one.
    request_id: Option<u64>,
}

/// A span that this thread is in.
struct Entry {
    id: Id,
    scope: Scope,
    version: u64,
    request_id: Option<u64>,
}

thread_local! {
    static ENTRIES: RefCell<Vec<Entry>> = RefCell::default();
}

/// Does nothing once the thread's locals are destroyed.
fn with_entries(work: impl FnOnce(&mut Vec<Entry>)) {
    let _ = ENTRIES.try_with(|entries| entries.try_borrow_mut().map(|mut all| work(&mut all)));
}

fn enter<S: for<'a> LookupSpan<'a>>(entries: &mut Vec<Entry>, span: &SpanRef<'_, S>) {
    let mut entry = Entry {
        id: span.id(),
        scope: Scope::span(name_of(span.name())),
        version: 0,
        request_id: None,
    };
    if let Some(state) = span.extensions().get::<State>() {
        state.fields.write();
        entry.version = state.version;
        entry.request_id = state.request_id;
    }
    // Inside a span of the same request, a link would count this time twice.
    let outer_id = entries.last().and_then(|outer| outer.request_id);
    if let Some(id) = entry.request_id.filter(|id| Some(*id) != outer_id) {
        link(id);
    }
    entries.push(entry);
}

fn leave<S: for<'a> LookupSpan<'a>>(entry: Entry, span: &SpanRef<'_, S>) {
    if let Some(state) = span.extensions().get::<State>() {
        if state.version != entry.version {
            entry.scope.make_innermost();
            state.fields.write();
        }
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Layer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let span = match is_recording().then(|| context.span(id)).flatten() {
            Some(span) => span,
            None => return,
        };
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        let parent = span.parent();
        let is_request = self
            .is_request
            .map_or(parent.is_none(), |accepts| accepts(span.metadata()));
        // Its begin links the innermost span, whose arguments it would take for its own.
        let own_request = is_request.then(|| {
            let _scope = Scope::span(name!("(new request)"));
            fields.write();
            Request::begin(name_of(span.name()))
        });
        let request_id = match &own_request {
            Some(request) => request.id(),
            None => parent.and_then(|parent| parent.extensions().get::<State>()?.request_id),
        };
        span.extensions_mut().replace(State {
            fields,
            version: 0,
            own_request,
            request_id,
        });
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        if let Some(span) = is_recording().then(|| context.span(id)).flatten() {
            // Before taking the span's lock, since a value's Debug may use tracing itself.
            let mut newer = Fields::default();
            values.record(&mut newer);
            if let Some(state) = span.extensions_mut().get_mut::<State>() {
                state.fields.update(newer);
                state.version += 1;
            }
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if let Some(span) = is_recording().then(|| context.span(id)).flatten() {
            with_entries(|entries| enter(entries, &span));
        }
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        with_entries(|entries| {
            let position = match entries.iter().rposition(|entry| entry.id == *id) {
                Some(position) => position,
                None => return,
            };
            // Guards may be dropped in any order, but spans nest: the inner ones begin again.
            let mut inner = Vec::new();
            for entry in entries.drain(position..).rev() {
                if let Some(span) = context.span(&entry.id) {
                    leave(entry, &span);
                    inner.extend((span.id() != *id).then_some(span));
                }
            }
            for span in inner.iter().rev() {
                enter(entries, span);
            }
        });
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let state = context
            .span(&id)
            .and_then(|span| span.extensions_mut().remove::<State>());
        if let Some(state) = state.filter(|state| state.own_request.is_some()) {
            // Its end links the innermost span too. This one has the fields that were set last.
            let _scope = Scope::span(name!("(end of request)"));
            state.fields.write();
            drop(state);
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if is_recording() {
            let mut fields = Fields::default();
            event.record(&mut fields);
            // A mark has no arguments, and a message would make a name that is never freed.
            let _scope = Scope::span(name!("(event)"));
            fields.write();
            mark(name_of(event.metadata().name()));
        }
    }
}
