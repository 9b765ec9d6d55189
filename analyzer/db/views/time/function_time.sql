-- One row per function that has samples or waits, over all inputs.
SELECT
  $source_columns,
  line, -- Its line with most `cpu_dur`, or else `samples`, or else `wait_dur`; NULL if unknown.
  $code_time_columns
FROM _code_time r WHERE kind = 0;
