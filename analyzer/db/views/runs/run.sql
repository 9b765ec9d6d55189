-- One row per run: inputs that were recorded or appended together.
SELECT
  number, -- Identifies the run; greater in one that was added later.
  label, -- What `import --label` gave it; NULL if nothing.
  directory, -- The `run-K` directory that held its files; NULL if none did.
  (SELECT count(*) FROM _input WHERE run = r.number) AS input_count, -- Its rows in `input`.
  (SELECT min(start_wall_time) FROM _process
    WHERE input_id IN (SELECT id FROM _input WHERE run = r.number))
    AS start_wall_time -- When its first process began, in nanoseconds since 1970, UTC; NULL if not given.
FROM _run r;
