-- One row per sample or wait; filled whenever `span` is, and else with every unfinished wait and the last sample of each unfinished thread.
SELECT
  ts, -- When the sample was taken or the wait began; NULL if the profile does not say.
  utid, -- The `thread`.
  span_id, -- Its innermost open span; NULL if none.
  stack_id, -- The `stack`; NULL if it is not known.
  CASE r.state WHEN 0 THEN 'running' ELSE 'waiting' END AS state, -- `running` or `waiting`.
  dur, -- The CPU time that it stands for, or the wait's length; NULL if the profile only counts.
  samples, -- The samples that it counts as, or its amount in the profile's own unit; 0 for a timed wait.
  (SELECT text FROM _name WHERE id = r.reason) AS reason, -- The call that blocked; NULL if none or unknown.
  unfinished, -- 1 for a wait that was not seen to end; `dur` is then its length so far.
  holder_tid -- The `tid` that held the mutex or the write lock when the wait began; NULL if unknown.
FROM _sample r;
