-- One row per stack, process and call path that has samples or waits.
SELECT
  stack_id, -- The `stack`; NULL if it is not known.
  $time_columns
FROM _stack_time r;
