calls, -- Number of spans, nested ones included.
total_dur, -- Time with children; recursion is counted once.
self_dur, -- Time without children.
min_dur, -- The shortest span's `dur`.
max_dur, -- The longest span's `dur`.
alloc_bytes, -- Bytes allocated, with children; recursion is counted once.
alloc_count, -- Allocations, with children; recursion is counted once.
self_alloc_bytes, -- Bytes allocated, without children.
self_alloc_count -- Allocations, without children.
