-- For each process of a command, the most that was resident between two of its heartbeats, less
-- the pages of files, which all the compilers share.
resident_step AS (
  SELECT command_upid, run, lag(ts, 1, start_ts) OVER so_far AS since,
         iif(lead(ts) OVER so_far IS NULL, max(ts, end_ts), ts) AS until,
         max(0, lag(resident - ifnull(file_resident, 0), 1, 0) OVER so_far,
             iif(h.peak_resident > lag(h.peak_resident, 1, 0) OVER so_far, h.peak_resident, resident)
             - ifnull(file_resident, 0)) AS bytes
  FROM _process CROSS JOIN _input ON id = input_id CROSS JOIN _heartbeat h USING (upid)
  WHERE command_upid NOT NULL AND resident NOT NULL
  WINDOW so_far AS (PARTITION BY upid ORDER BY ts))
