-- One row per line of a function that has samples or waits, over all inputs.
SELECT
  $source_columns,
  line, -- The line that ran or made the call; NULL if unknown.
  $code_time_columns
FROM _code_time r WHERE kind = 1;
