-- One row per command of a recorded build, with all the processes that it started.
SELECT
  upid, -- Its first `process`.
  name, -- Its crate, its only source or its output; else its command line.
  source, -- The first source that it names; NULL if none.
  output, -- The file that it is told to write; NULL if none.
  program, -- The name of its process that used most CPU time.
  ts, -- When it began.
  dur, -- Time until the last of its processes ended.
  cpu_dur, -- Its processes' time on a core.
  runnable_dur, -- Their time waiting for a core.
  peak_resident, -- The largest resident size of any one of them.
  alloc_bytes -- Bytes that they allocated; NULL if not recorded.
FROM (
  SELECT command_upid AS upid, max(busiest) AS program, min(start_ts) AS ts,
    max(end_ts) - min(start_ts) AS dur,
    CASE WHEN count(cpu_dur) THEN CAST(total(cpu_dur) AS INT) END AS cpu_dur,
    CASE WHEN count(runnable_dur) THEN CAST(total(runnable_dur) AS INT) END AS runnable_dur,
    max(peak_resident) AS peak_resident,
    CASE WHEN count(alloc_bytes) THEN CAST(total(alloc_bytes) AS INT) END AS alloc_bytes
  FROM (SELECT command_upid, start_ts, end_ts, cpu_dur, runnable_dur, peak_resident, alloc_bytes,
          first_value(name) OVER (PARTITION BY command_upid ORDER BY cpu_dur DESC, upid) AS busiest
        FROM _process WHERE command_upid NOT NULL)
  GROUP BY command_upid) r
CROSS JOIN _command USING (upid);
