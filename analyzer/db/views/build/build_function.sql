-- One row per function and file that the back end worked on.
SELECT
  r.text AS function, -- The function.
  file, -- The module that holds it; the trace's path if that is not given.
  total_dur -- Time in `OptFunction` spans.
FROM (
  WITH run AS MATERIALIZED (
    SELECT parent_id, track, detail, dur FROM _span
    WHERE name IN (SELECT id FROM _name WHERE text IN ('OptFunction'))),
  place AS MATERIALIZED (
    SELECT parent_id, track, coalesce(
      (WITH RECURSIVE up(id, module) AS (
         SELECT r.parent_id, NULL
         UNION ALL
         SELECT parent_id,
                CASE WHEN name IN (SELECT id FROM _name WHERE text = 'OptModule') THEN detail END
         FROM up CROSS JOIN _span USING (id) WHERE module IS NULL LIMIT 16)
       SELECT $forward_path FROM up CROSS JOIN _detail ON _detail.id = module),
      $input_path) AS file
    FROM (SELECT DISTINCT parent_id, track FROM run) r)
  SELECT text, file, CAST(total(dur) AS INT) AS total_dur
  FROM run CROSS JOIN place ON place.track = run.track AND place.parent_id IS run.parent_id
  CROSS JOIN _detail ON _detail.id = detail GROUP BY text, file) r;
