-- One row per heap of a process.
SELECT
  upid, -- The `process`.
  $name AS heap, -- The heap's name; `malloc` for the default one.
  peak_ts, -- When its live bytes first reached their peak; NULL if none was ever live.
  $live_columns
FROM _heap r;
