-- One row per level of a process.
SELECT
  id, -- Identifies the track.
  upid, -- Its `process`.
  $name AS name -- The level's name.
FROM _level_track r;
