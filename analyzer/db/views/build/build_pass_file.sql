-- One row per pass, parent and file.
SELECT
  $name AS pass, -- The pass's name.
  (SELECT text FROM _name WHERE id = r.parent)
    AS parent, -- The pass or group around it; NULL if none.
  file, -- The nearest detail or root that names a file; else its process's `target`, or the input's path and run.
  count, -- Calls that are inside no other of that name.
  total_dur -- Their time, with children.
FROM (
  SELECT name, parent, file, count(*) AS count, CAST(total(dur) AS INT) AS total_dur
  FROM (
    SELECT name, dur,
      coalesce(
        (WITH RECURSIVE up(id, file) AS (
           SELECT r.id, NULL
           UNION ALL
           SELECT w.pass_id,
                  coalesce((SELECT text FROM _detail WHERE id = w.detail),
                           (SELECT text FROM _name WHERE id = w.name AND $is_file))
           FROM up CROSS JOIN _work w USING (id) WHERE file IS NULL LIMIT 200)
         SELECT max(file) FROM up),
        run.label) AS file,
      (SELECT name FROM _work w WHERE w.id = r.pass_id AND NOT $is_file) AS parent
    FROM (SELECT * FROM _work w WHERE NOT $is_file) r
    LEFT JOIN $process_files run ON file_upid = r.upid
    WHERE NOT is_task AND dur IS NOT NULL AND NOT coalesce(recursion, 0)
      AND track NOT IN $ninja_tracks)
  GROUP BY name, parent, file) r;
