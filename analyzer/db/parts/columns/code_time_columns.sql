cpu_dur, -- Time on a core, with callees; recursion is counted once. NULL if the profile only counts.
self_cpu_dur, -- The part of `cpu_dur` in which it was the innermost function.
wait_dur, -- Time blocked, with callees; recursion is counted once. NULL if the profile only counts.
self_wait_dur, -- The part of `wait_dur` in which it was the innermost function.
samples, -- Samples, or the amount in the profile's own unit, with callees; recursion is counted once.
self_samples -- The part of `samples` in which it was the innermost function.
