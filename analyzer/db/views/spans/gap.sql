-- One row per stretch in which a thread's events were lost.
SELECT
  (SELECT utid FROM _track WHERE id = r.track) AS utid, -- The `thread` that lost events.
  ts, -- When the loss began.
  dur, -- How long it lasted.
  lost_events -- How many were lost; NULL if unknown.
FROM _gap r;
