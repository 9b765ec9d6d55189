-- One row per interval in which a heap changed.
SELECT
  upid, -- The `process`.
  $name AS heap, -- The heap's name; `malloc` for the default one.
  ts, -- The interval's last change.
  live_bytes, -- Bytes live after it.
  peak_bytes, -- The most that were live since the row before.
  estimated -- 1 if the figures come from samples.
FROM _heap_point r;
