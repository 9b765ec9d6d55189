-- One row per file that was read.
SELECT
  id, -- Identifies the input.
  run, -- The number of its `run`.
  path, -- The file, as it was named or found. A member of an archive is `ARCHIVE/MEMBER`.
  format, -- `passtrace` for a trace or a ring file; else the format's name.
  clock, -- What its durations measure: `wall` or `cpu`.
  bytes -- Its size, with its rotated parts.
FROM _input r;
