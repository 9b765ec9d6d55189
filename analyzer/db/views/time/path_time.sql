-- One row per process and call path that has samples or waits, without children.
SELECT
  $time_columns
FROM _path_time r;
