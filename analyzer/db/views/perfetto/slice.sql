-- One row per span or mark.
SELECT
  id, -- As in `span` or `mark`.
  ts, -- When it began; NULL if the input gives only totals.
  dur, -- Time with children; 0 for a mark, -1 if it never ended.
  r.track AS track_id, -- Its `track`.
  $category AS category, -- The input's category for it; NULL if not given.
  $name AS name, -- What ran or happened.
  $depth AS depth, -- Number of enclosing slices.
  parent_id, -- The enclosing slice; NULL for a root.
  r.arg_set AS arg_set_id, -- Its rows in `args`; NULL if it has none.
  $detail AS detail -- As in `span`.
FROM (
  SELECT id, ts, CASE WHEN shape & 1 THEN -1 ELSE dur END AS dur, track, name, shape, parent_id,
         $arg_set AS arg_set, detail
  FROM _span r
  UNION ALL
  -- The ids of marks start above those of spans.
  SELECT id, ts, 0, track, name, shape, span_id, arg_set, NULL FROM _mark) r;
