-- One row per track of a thread.
SELECT
  $track_columns,
  utid -- Its `thread`.
FROM $tracks r
WHERE utid IS NOT NULL;
