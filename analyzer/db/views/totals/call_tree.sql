-- One row per call path, over all threads and inputs.
SELECT
  id, -- Identifies the path; greater than its parent's.
  parent_id, -- The path without its last name; NULL for a root.
  depth, -- Number of paths above it.
  $name AS name, -- The last name of the path, or `(other)` past the limit.
  $cost_columns,
  overlaps -- 1 on side and async tracks, whose time other paths count too.
FROM _path r;
