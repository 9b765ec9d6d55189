-- One row per point in time that the program marked.
SELECT
  id, -- Identifies the mark.
  span_id, -- The innermost open span; NULL if none.
  (SELECT input_id FROM _track WHERE id = r.track) AS input_id, -- The `input` that it came from.
  r.track AS track_id, -- Its timeline.
  (SELECT utid FROM _track WHERE id = r.track) AS utid, -- Its `thread`.
  $name AS name, -- What happened.
  ts, -- When it happened.
  $category AS category, -- The input's category for it; NULL if not given.
  r.arg_set AS arg_set_id -- Its rows in `args`; NULL if it has none.
FROM _mark r;
