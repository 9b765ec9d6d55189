//! A global allocator that reports its blocks. The library never calls it, so it cannot recurse.

use crate::{ffi, is_recording};
use std::alloc::{GlobalAlloc, Layout, System};
use std::any::TypeId;
use std::sync::atomic::{AtomicU32, Ordering};

/// Charges each block of another allocator to the innermost span, in the heap `rust`.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: passtrace::Allocator = passtrace::Allocator::new(std::alloc::System);
/// ```
#[derive(Debug)]
pub struct Allocator<A = System> {
    inner: A,
    calls_malloc: bool,
    /// 0 until it is first needed.
    heap: AtomicU32,
}

impl<A: 'static> Allocator<A> {
    /// Around `System`, or an allocator that has memory of its own.
    pub const fn new(inner: A) -> Self {
        Self {
            inner,
            calls_malloc: false,
            heap: AtomicU32::new(0),
        }
    }

    /// Around another allocator that ends in `malloc`, so that `passtrace record`, which sees
    /// those calls, counts its bytes once.
    pub const fn over_malloc(inner: A) -> Self {
        let mut allocator = Self::new(inner);
        allocator.calls_malloc = true;
        allocator
    }

    #[inline]
    fn heap(&self) -> u32 {
        // Acquire: pairs with create_heap(), so that the heap is defined before it is used here.
        match self.heap.load(Ordering::Acquire) {
            0 => self.create_heap(),
            known => known,
        }
    }

    /// Threads that race here get the same heap.
    #[cold]
    fn create_heap(&self) -> u32 {
        let from_malloc = self.calls_malloc || TypeId::of::<A>() == TypeId::of::<System>();
        let flags = if from_malloc {
            ffi::HEAP_FROM_MALLOC
        } else {
            0
        };
        let heap = unsafe { ffi::passtrace_heap_create(b"rust\0".as_ptr().cast(), flags) };
        // Release: pairs with heap().
        self.heap.store(heap, Ordering::Release);
        heap
    }

    /// The library ignores a null block.
    #[inline]
    fn report_alloc(&self, block: *mut u8, size: usize) -> *mut u8 {
        if ffi::wants(ffi::WANTS_EVENTS | ffi::WANTS_ALLOCATIONS) {
            unsafe { ffi::passtrace_heap_alloc(self.heap(), block, size) }
        }
        block
    }

    /// Before the block is given back, after which another thread may report its address.
    #[inline]
    fn report_free(&self, block: *mut u8) {
        if is_recording() {
            unsafe { ffi::passtrace_heap_free(self.heap(), block) }
        }
    }
}

// Each call goes to the inner allocator as it came, and its result comes back unchanged.
unsafe impl<A: GlobalAlloc + 'static> GlobalAlloc for Allocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.report_alloc(unsafe { self.inner.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.report_alloc(unsafe { self.inner.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.report_free(block);
        unsafe { self.inner.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.report_free(block);
        let moved = unsafe { self.inner.realloc(block, layout, size) };
        if moved.is_null() {
            self.report_alloc(block, layout.size()); // it is still live
        }
        self.report_alloc(moved, size)
    }
}
