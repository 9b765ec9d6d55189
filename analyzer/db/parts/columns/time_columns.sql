upid, -- The `process`.
path_id, -- The innermost span's row in `call_tree`; NULL outside any span.
cpu_dur, -- Time on a core; NULL if the profile only counts.
wait_dur, -- Time blocked; NULL if the profile only counts.
samples -- Samples, or the amount in the profile's own unit.
