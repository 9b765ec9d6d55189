alloc_bytes, -- Bytes allocated, inside spans or not.
alloc_count, -- Allocations, inside spans or not.
free_count, -- Blocks released.
outside_alloc_bytes, -- The part of `alloc_bytes` with no span open.
outside_alloc_count -- The part of `alloc_count` with no span open.
