-- One row per run and span name.
SELECT
  run, -- The number of the `run`.
  $name AS name, -- The spans' name.
  calls, -- As in `summary`.
  total_dur, -- As in `summary`.
  self_dur, -- As in `summary`.
  min_dur, -- As in `summary`.
  max_dur, -- As in `summary`.
  alloc_bytes, -- As in `summary`.
  alloc_count, -- As in `summary`.
  self_alloc_bytes, -- As in `summary`.
  self_alloc_count -- As in `summary`.
FROM (
  SELECT run, name, calls, total_dur, self_dur, min_dur, max_dur, alloc_bytes, alloc_count,
         self_alloc_bytes, self_alloc_count
  FROM _run_summary WHERE (SELECT count(*) FROM _run) > 1
  UNION ALL
  -- A database of one run keeps no second copy of its roll-ups.
  SELECT number, name, calls, total_dur, self_dur, min_dur, max_dur, alloc_bytes, alloc_count,
         self_alloc_bytes, self_alloc_count
  FROM _run CROSS JOIN _summary WHERE (SELECT count(*) FROM _run) = 1) r;
