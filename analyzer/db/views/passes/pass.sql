-- One row per call of a pass.
SELECT
  id, -- As in `span`.
  r.pass_id AS parent_id, -- The nearest pass around it on its thread; NULL if none.
  $name AS name, -- What ran.
  $detail AS detail, -- What it ran on; NULL if not given.
  $work_columns,
  coalesce(r.top_heap, (SELECT CASE WHEN has_allocations THEN r.seen_growth END
    FROM _track WHERE id = r.track)) AS top_heap, -- Growth of the heap's high-water mark.
  coalesce(r.abs_top_heap, (SELECT CASE WHEN has_allocations THEN r.seen_peak END
    FROM _track WHERE id = r.track))
    AS abs_top_heap, -- That mark after the pass; never add it up.
  coalesce(r.retained_heap, (SELECT CASE WHEN has_allocations THEN r.seen_live END
    FROM _track WHERE id = r.track))
    AS retained_heap, -- Bytes in use after the pass; never add it up.
  accumulates, -- 1 if it is printed in one row with its latest sibling of that name.
  recursion, -- 1 inside a span of the same name, 2 if of the same detail too; else 0.
  coalesce((SELECT CASE WHEN has_allocations THEN max(r.seen_peak, coalesce(r.abs_top_heap, 0)) END
    FROM _track WHERE id = r.track), r.abs_top_heap)
    AS peak_heap -- `abs_top_heap`, or the mark of recorded allocations if that is higher.
FROM _work r WHERE NOT is_task;
