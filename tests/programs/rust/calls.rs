//! Every call of the crate, with figures that the test knows.

use passtrace::{arg, count, level, mark, name, pass, peak, request, scope};
use passtrace::{Allocator, Name, Options, Scope, Task};
use std::alloc::{self, Layout, System};
use std::{io, panic, ptr, thread};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new(System);

/// Keeps the optimizer from removing the block.
fn used(block: *mut u8) -> *mut u8 {
    unsafe { ptr::read_volatile(&block) }
}

/// 8,000 bytes in three blocks, of which 4,000 stay.
#[inline(never)]
fn allocate() {
    let layout = |size| Layout::from_size_align(size, 8).unwrap();
    let _pass = pass!("allocate", "main.ml");
    unsafe {
        let zeroed = used(alloc::alloc_zeroed(layout(3000)));
        assert_eq!(*zeroed.add(2999), 0);
        alloc::dealloc(zeroed, layout(3000));
        let block = used(alloc::alloc(layout(1000)));
        *block = 7;
        assert_eq!(*used(alloc::realloc(block, layout(1000), 4000)), 7);
    }
}

fn fail_to_grow() {
    let _scope = scope!("fail to grow");
    let mut kept = Vec::<u8>::with_capacity(500);
    assert!(kept.try_reserve_exact(1 << 60).is_err());
    used(kept.leak().as_mut_ptr());
}

fn arguments() {
    let _scope = scope!("arguments", format_args!("{}.ml", 7));
    arg!("int", -3);
    arg!("huge", u64::MAX);
    arg!("real", 0.5);
    arg!("flag", true);
    arg!("text", "a\0é");
    arg!("long", "x".repeat(100_000));
    let _odd = Scope::span(Name::new("nul\0name"));
    mark!("here");
}

fn panics() {
    panic::set_hook(Box::new(|_| ()));
    let outcome = panic::catch_unwind(|| {
        let _pass = pass!("panics");
        std::mem::forget(scope!("forgotten"));
        let _scope = scope!("inner");
        panic!();
    });
    drop(panic::take_hook());
    assert!(outcome.is_err());
}

fn hand_over() {
    let _pass = pass!("accept");
    let (request, task) = (request!("GET"), Task::new("help"));
    let worker = thread::spawn(move || {
        passtrace::name_thread("a worker with a long name");
        drop(task.begin());
        let _scope = scope!("work");
        request.link();
        arg!("rows", 12_usize);
        drop(request);
    });
    worker.join().unwrap();
}

fn main() -> io::Result<()> {
    let refusal = Options::new().file("a\0b").start().unwrap_err();
    assert_eq!(refusal.kind(), io::ErrorKind::InvalidInput);
    match std::env::args().nth(1) {
        Some(file) => Options::new().file(file).ring_size(1 << 20).start()?,
        None => passtrace::start()?,
    }
    passtrace::label("version", "1.2")?;
    allocate();
    fail_to_grow();
    arguments();
    panics();
    hand_over();
    for step in 1..=3 {
        let _pass = Scope::accumulating_pass(name!("step"));
        count!("tokens", step);
        peak!("depth", step);
        level!("queue", 10 * step);
    }
    assert_eq!(passtrace::counter_value(name!("tokens")), 6);
    assert!(passtrace::profile("no such column").is_err());
    print!("{}", passtrace::profile("alloc")?);
    if let Some(file) = std::env::args().nth(2) {
        passtrace::snapshot(file)?;
        passtrace::trigger!("slow");
    }
    passtrace::stop()
}
