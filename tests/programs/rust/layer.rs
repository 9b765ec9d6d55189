//! Two futures that take turns and move to a new thread for each poll, and plain spans.

use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::thread;
use tracing::{field, info, info_span, Instrument, Span};
use tracing_subscriber::prelude::*;

struct Idle;

impl Wake for Idle {
    fn wake(self: Arc<Self>) {}
}

/// Pending so many times.
struct Pause(u32);

impl Future for Pause {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        if self.0 == 0 {
            return Poll::Ready(());
        }
        self.0 -= 1;
        Poll::Pending
    }
}

async fn handle(user: u64) {
    Pause(2).instrument(info_span!("query")).await;
    Span::current().record("status", 200 + user);
}

fn futures() {
    let start = |user| {
        let span = info_span!("handle", user, status = field::Empty);
        Box::pin(handle(user).instrument(span))
    };
    let mut futures = [start(1), start(2)];
    for round in 1..=3 {
        for future in &mut futures {
            let waker = Arc::new(Idle).into();
            let poll = || future.as_mut().poll(&mut Context::from_waker(&waker));
            let outcome = thread::scope(|threads| threads.spawn(poll).join().unwrap());
            assert_eq!(outcome.is_ready(), round == 3);
        }
    }
}

fn plain_spans() {
    let _root = info_span!("compile").entered();
    info_span!("typed", int = -3, real = 0.5, flag = true, text = "a\0b", list = ?[1, 2])
        .in_scope(|| info!(errors = 2, "checked {}", "main.ml"));

    let first = info_span!("first").entered();
    let second = info_span!("second").entered();
    drop(first);
    drop(passtrace::scope!("after first"));
    drop(second);

    let helper = info_span!("helper");
    thread::spawn(move || helper.in_scope(|| ()))
        .join()
        .unwrap();
}

fn main() -> std::io::Result<()> {
    passtrace::start()?;
    let layer = match std::env::args().nth(1) {
        Some(_) => passtrace::Layer::with_requests(|span| span.name() == "query"),
        None => passtrace::Layer::new(),
    };
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();
    futures();
    plain_spans();
    Ok(())
}
