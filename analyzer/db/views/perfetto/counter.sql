-- One row per change of a level.
SELECT
  id, -- Identifies the change.
  track_id, -- Its `counter_track`.
  ts, -- When it changed.
  value -- The level from then on.
FROM _level r;
