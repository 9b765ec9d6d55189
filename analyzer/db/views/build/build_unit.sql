-- One row per command, job or compilation: of these kinds, the first that the input has.
SELECT
  file, -- A command's `name`, a job's `output`, or the `file` of `build_file` or `build_pass_file`.
  dur, -- How long it took.
  cpu_dur, -- Its time on a core; NULL if not known.
  peak_resident, -- As in `build_command`; else NULL.
  alloc_bytes -- Bytes allocated; NULL if not known.
FROM (
  WITH unit(kind, file, dur, cpu_dur, peak_resident, alloc_bytes) AS (
    SELECT 1, name, dur, cpu_dur, peak_resident, alloc_bytes FROM build_command
    UNION ALL
    SELECT 2, coalesce($detail, $name), dur, NULL, NULL, NULL FROM _span r
    WHERE track IN $ninja_tracks
    UNION ALL
    SELECT 3, file, frontend_dur + backend_dur, NULL, NULL, NULL FROM build_file
    UNION ALL
    SELECT 4, target, time_dur, c.cpu_dur, NULL, c.alloc_bytes
    FROM _process CROSS JOIN _process_cost c USING (upid) WHERE target NOT NULL
    UNION ALL
    SELECT 5, file, CAST(total(total_dur) AS INT), NULL, NULL, NULL FROM build_pass_file
    WHERE parent IS NULL AND NOT EXISTS (SELECT 1 FROM _input WHERE format IN ('passtrace', 'gcc',
                                                                               'clang', 'rustc'))
    GROUP BY file
    $computed_once)
  SELECT * FROM unit WHERE kind = (SELECT min(kind) FROM unit)) r;
