-- One row per request: a span from `passtrace_async_begin` to `passtrace_async_end`.
SELECT
  r.id, -- As in `span`.
  (SELECT upid FROM _track WHERE id = r.track) AS upid, -- Its `process`.
  $name AS name, -- What was asked for.
  request_id, -- The program's id for it; negative from 2^63 on.
  ts, -- When it began.
  dur, -- How long it was open.
  begin_utid, -- The `thread` that began it; NULL if that was before the kept events.
  end_utid, -- The `thread` that ended it; NULL if that is not known.
  r.shape & 1 AS unfinished, -- 1 if it never ended; it then runs to the last event.
  r.arg_set AS arg_set_id -- Its rows in `args`: `args.id`, and those of its linked spans.
FROM _request q CROSS JOIN _span r ON r.id = q.id;
