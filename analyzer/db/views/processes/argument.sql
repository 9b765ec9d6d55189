-- One row per word of a command line.
SELECT
  upid, -- The `process`.
  position, -- 0 for the command itself.
  value -- The word.
FROM _argument r;
