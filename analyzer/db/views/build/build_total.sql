-- One row for all clang traces; none without any.
SELECT
  files, -- Rows of `build_file`.
  frontend_dur, -- Time in the front end, over all files.
  backend_dur -- Time in the back end, over all files.
FROM (
  SELECT count(*) AS files, CAST(total(frontend_dur) AS INT) AS frontend_dur,
         CAST(total(backend_dur) AS INT) AS backend_dur
  FROM build_file GROUP BY NULL) r;
