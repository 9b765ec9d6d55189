-- One row per async track or lane of a process.
SELECT
  $track_columns,
  upid -- Its `process`.
FROM $tracks r
WHERE type IN ('async', 'lane') AND upid IS NOT NULL;
