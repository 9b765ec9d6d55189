-- One row per span that never ended.
SELECT
  id, -- As in `span`.
  parent_id, -- The enclosing span, which is unfinished too; NULL for a root.
  $depth AS depth, -- Number of enclosing spans.
  $kind AS kind, -- As in `span`.
  (SELECT input_id FROM _track WHERE id = r.track) AS input_id, -- The `input` that it came from.
  (SELECT upid FROM _track WHERE id = r.track) AS upid, -- Its `process`.
  (SELECT utid FROM _track WHERE id = r.track) AS utid, -- Its `thread`.
  $name AS name, -- What ran.
  $detail AS detail, -- What it ran on; NULL if not given.
  ts, -- When it began.
  dur, -- Time until the last event.
  r.path AS path_id -- Its row in `call_tree`.
FROM _unfinished r;
