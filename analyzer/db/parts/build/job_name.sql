-- Of the job with the `key` of job_moments.sql.
CASE WHEN key < 0 THEN (SELECT name FROM _command WHERE upid = -key)
     ELSE (SELECT coalesce($detail, $name) FROM _span r WHERE r.id = key) END
