-- One row per run of a track's spans: a coarse index by time.
SELECT
  r.track AS track_id, -- The timeline.
  (SELECT utid FROM _track WHERE id = r.track) AS utid, -- Its `thread`.
  first_ts, -- When the block's first span began.
  last_ts, -- When its last span began.
  first_id, -- The least `id` of its spans; other tracks' ids lie between.
  last_id -- The greatest.
FROM _block r;
