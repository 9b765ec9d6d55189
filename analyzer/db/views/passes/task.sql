-- One row per run of a task.
SELECT
  id, -- As in `span`.
  r.serial AS task_id, -- Equal in the runs of one task, within a process.
  pass_id, -- The `pass` that made it; NULL if none did, or the input lacks it.
  (SELECT text FROM _name WHERE id = r.pass_name)
    AS pass_name, -- That pass's name, even if the input lacks the pass.
  $name AS purpose, -- What it is for; the span's name.
  $work_columns
FROM _work r WHERE is_task;
