-- One row per garbage collection.
SELECT
  id, -- Identifies the collection.
  upid, -- Its `process`.
  utid, -- The `thread` that reported it.
  pass_id, -- The innermost `pass` there when it was reported; NULL if none.
  (SELECT text FROM _name WHERE id = r.pool) AS pool, -- What was collected.
  (SELECT text FROM _name WHERE id = r.cause) AS cause, -- Why; NULL if not given.
  ts, -- When it began.
  dur, -- How long it took.
  this_thread -- 1 if it stopped only that thread, 0 if all.
FROM _gc r;
