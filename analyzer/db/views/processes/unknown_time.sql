-- One row per stretch of which a recording knows nothing. It counts in no total, share or self time.
SELECT
  upid, -- The `process`.
  utid, -- The only `thread` that it is true of; NULL if it is true of all.
  ts, -- When it began.
  dur, -- How long it lasted.
  CASE cause WHEN 0 THEN 'rotated' WHEN 1 THEN 'between_snapshots' ELSE 'paused' END
    AS cause -- `rotated` before a flight recorder's window, `between_snapshots` or `paused`.
FROM _unknown r;
