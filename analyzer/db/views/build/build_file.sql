-- One row per clang trace.
SELECT
  input_id, -- The `input`.
  $input_path AS file, -- Its process's `target`; else the trace's path.
  frontend_dur, -- Time in `Frontend` spans: parsing and instantiating.
  backend_dur -- Time in `Backend` spans: optimising and generating code.
FROM (
  SELECT input_id, min(track) AS track, CAST(total(frontend) AS INT) AS frontend_dur,
         CAST(total(backend) AS INT) AS backend_dur
  FROM (SELECT track,
          CASE WHEN name IN (SELECT id FROM _name WHERE text = 'Frontend') THEN dur END AS frontend,
          CASE WHEN name IN (SELECT id FROM _name WHERE text = 'Backend') THEN dur END AS backend
        FROM _span WHERE name IN (SELECT id FROM _name WHERE text IN ('Frontend', 'Backend')))
  CROSS JOIN _track ON _track.id = track GROUP BY input_id) r;
