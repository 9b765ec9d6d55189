-- One row per pass and parent, over all files.
SELECT
  pass, -- The pass's name.
  parent, -- The pass or group around it; NULL if none.
  files, -- Files that it ran on.
  r.sum_dur AS total_dur, -- Time over all files, with children.
  r.file AS worst_file, -- The file on which it took longest.
  worst_dur -- Its time on that file.
FROM (
  -- A bare column beside max() is from the row that has the maximum.
  SELECT pass, parent, count(*) AS files, CAST(total(total_dur) AS INT) AS sum_dur, file,
         max(total_dur) AS worst_dur
  FROM build_pass_file GROUP BY pass, parent) r;
