-- One row per label that the user gave a recording.
SELECT
  upid, -- The `process`.
  key, -- The label's name.
  value -- Its text.
FROM _label r;
