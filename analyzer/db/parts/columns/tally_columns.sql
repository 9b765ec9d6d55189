r.bytes AS alloc_bytes, -- Bytes allocated.
r.count AS alloc_count, -- Allocations.
peak_bytes, -- Bytes live at the heap's peak.
leaked_bytes, -- Bytes live when the recording ended.
leaked_count, -- Blocks live then.
r.short_lived AS short_lived_count, -- Blocks that their thread freed before its next allocation; NULL if `estimated`.
r.live_after AS live_bytes, -- Bytes live at the window's end: without a selection, `leaked_bytes`.
r.live_after - r.live_before AS growth_bytes -- `live_bytes` less the bytes live at the window's start; may be negative.
