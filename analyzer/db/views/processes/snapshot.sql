-- One row per snapshot that a trigger saved.
SELECT
  upid, -- The `process`.
  number, -- As in its file's name.
  file, -- That name, in the trace's directory.
  is_input, -- 1 if it is among the inputs; else a trace only tells of it.
  is_early, -- 1 for the copy that was saved before the time after its cause had passed.
  ts, -- When the rule was seen to be broken, or it was asked for. A slow span's end.
  wall_time, -- `ts` in nanoseconds since 1970, UTC.
  cause, -- `slow`, `open` or `resident` for a rule; `program` for `passtrace_trigger`; `ctl`.
  name, -- The span's or the request's, or the reason that was given; NULL if there is none.
  dur, -- How long the span or the request had lasted at `ts`; NULL for other causes.
  resident, -- The resident size; NULL for other causes.
  threshold, -- The rule's duration or size; NULL without a rule.
  tid, -- The system's id for the thread on which the span or the request began; else NULL.
  request_id -- As in `request`; NULL unless it was one.
FROM _snapshot r;
