-- One row per process and reason for which triggers got no snapshot.
SELECT
  upid, -- The `process`.
  why, -- `rate`, `budget`, `failed`, or `unwatched` for requests that the rules lost sight of.
  count, -- How many, since the recording began.
  error -- For `failed`, the system's words for the last failure; else NULL.
FROM _skipped_trigger r;
