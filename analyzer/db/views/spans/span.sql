-- One row per span.
SELECT
  id, -- Identifies the span.
  parent_id, -- The enclosing span; NULL for a root.
  $depth AS depth, -- Number of enclosing spans.
  $kind AS kind, -- `span`, `pass`, `task`, or `thread` for the root that stands for a thread's life.
  (SELECT input_id FROM _track WHERE id = r.track) AS input_id, -- The `input` that it came from.
  r.track AS track_id, -- The timeline on which it nests.
  (SELECT utid FROM _track WHERE id = r.track)
    AS utid, -- Its `thread`; NULL on an async track or a lane.
  $name AS name, -- What ran.
  $detail AS detail, -- What it ran on, such as a file; NULL if not given.
  ts, -- When it began; NULL if the input gives only totals.
  dur, -- Time with children.
  r.dur - r.child_dur AS self_dur, -- Time without children, and without `unknown_time`.
  r.shape & 1 AS unfinished, -- 1 if it never ended; it then runs to the last event.
  r.shape >> 1 & 1 AS inexact, -- 1 if its begin or end was lost, and a `gap`'s edge stands in; or was moved to join a profile.
  (SELECT CASE WHEN has_allocations THEN r.alloc_bytes END FROM _track WHERE id = r.track)
    AS alloc_bytes, -- Bytes allocated, with children.
  (SELECT CASE WHEN has_allocations THEN r.alloc_count END FROM _track WHERE id = r.track)
    AS alloc_count, -- Allocations, with children.
  (SELECT CASE WHEN has_allocations THEN r.alloc_bytes - r.child_alloc_bytes END
    FROM _track WHERE id = r.track) AS self_alloc_bytes, -- Bytes allocated, without children.
  r.path AS path_id, -- Its row in `call_tree`.
  r.id + nullif(r.last_child, 0) AS last_child_id, -- Its latest child; NULL for a leaf.
  r.id - nullif(r.previous, 0)
    AS previous_id, -- The span before it with the same parent and track; NULL for the first.
  $category AS category, -- The input's category for it; NULL if not given.
  $arg_set AS arg_set_id -- Its rows in `args`; NULL if it has none.
FROM _span r;
