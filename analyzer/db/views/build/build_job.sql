-- One row per job of a ninja log.
SELECT
  id, -- As in `span`.
  coalesce($detail, $name) AS output, -- What it made.
  ts, -- When it began.
  dur -- How long it took.
FROM _span r WHERE track IN $ninja_tracks;
