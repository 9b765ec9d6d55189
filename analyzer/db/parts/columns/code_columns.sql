r.total_bytes AS alloc_bytes, -- Bytes allocated, with callees; recursion is counted once.
r.total_count AS alloc_count, -- Allocations, with callees; recursion is counted once.
r.bytes AS self_alloc_bytes, -- Bytes that it asked of the allocator itself.
r.count AS self_alloc_count, -- Allocations that it asked for itself.
peak_bytes, -- The part of `self_alloc_bytes` that was live at the heap's peak.
leaked_bytes, -- Bytes that it asked for itself and were live when the recording ended.
leaked_count, -- The blocks in `leaked_bytes`.
r.short_lived AS short_lived_count, -- The part of `self_alloc_count` that its thread freed before its next allocation; NULL if `estimated`.
total_peak_bytes, -- `peak_bytes` with callees.
total_leaked_bytes, -- `leaked_bytes` with callees.
total_leaked_count, -- `leaked_count` with callees.
r.total_short_lived AS total_short_lived_count, -- `short_lived_count` with callees.
r.own_bytes AS own_alloc_bytes, -- `self_alloc_bytes` when the standard library's go to its callers.
r.own_count AS own_alloc_count, -- `self_alloc_count` likewise.
own_peak_bytes, -- `peak_bytes` likewise.
own_leaked_bytes, -- `leaked_bytes` likewise.
own_leaked_count, -- `leaked_count` likewise.
r.own_short_lived AS own_short_lived_count, -- `short_lived_count` likewise.
r.live_after AS live_bytes, -- Bytes that it asked for itself and were live at the window's end.
r.live_after - r.live_before AS growth_bytes, -- `live_bytes` less those live at the window's start; may be negative.
r.total_live_after AS total_live_bytes, -- `live_bytes` with callees.
r.total_live_after - r.total_live_before AS total_growth_bytes, -- `growth_bytes` with callees.
r.own_live_after AS own_live_bytes, -- `live_bytes` when the standard library's go to its callers.
r.own_live_after - r.own_live_before AS own_growth_bytes -- `growth_bytes` likewise.
