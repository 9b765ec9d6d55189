-- One row per blocking call, line that made it and name of an innermost span, over all inputs.
SELECT
  (SELECT text FROM _name WHERE id = r.reason) AS reason, -- The call that blocked; NULL if unknown.
  (SELECT text FROM _code_text WHERE id = r.function)
    AS function, -- The nearest caller outside the standard libraries; NULL without a stack.
  (SELECT text FROM _code_text WHERE id = r.file) AS file, -- Its source file; NULL if unknown.
  line, -- The line of its call; NULL if unknown.
  $name AS span_name, -- The span's name; NULL outside any span.
  wait_dur, -- Time blocked.
  waits, -- The number of waits.
  max_dur -- The longest of them.
FROM (
  WITH RECURSIVE chain(innermost, id) AS (
    SELECT DISTINCT stack_id, stack_id FROM _stack_wait
    UNION ALL SELECT innermost, caller_id FROM chain JOIN _stack USING (id) WHERE caller_id < id),
  caller AS (
    SELECT innermost, function, file, line, row_number() OVER (PARTITION BY innermost
      ORDER BY is_standard OR text = '(unknown)', s.id DESC, position) AS place
    FROM chain CROSS JOIN _stack s USING (id) CROSS JOIN _frame f ON f.id = frame_id
    CROSS JOIN _code_text t ON t.id = function)
  SELECT reason, function, file, line, p.name, CAST(total(w.wait_dur) AS INT) AS wait_dur,
    CAST(total(waits) AS INT) AS waits, max(w.max_dur) AS max_dur
  FROM _stack_wait w LEFT JOIN (SELECT * FROM caller WHERE place = 1) ON innermost = stack_id
  LEFT JOIN _path p ON p.id = path_id GROUP BY 1, 2, 3, 4, 5) r;
