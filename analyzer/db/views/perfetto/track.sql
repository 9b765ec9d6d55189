-- One row per timeline.
SELECT
  $track_columns,
  input_id -- The `input` that it came from.
FROM $tracks r;
