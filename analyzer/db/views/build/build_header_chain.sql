-- One row per header and chain of includes that led to it.
SELECT
  header, -- As in `build_include`.
  via, -- As in `build_include`.
  count, -- Times included this way.
  total_dur -- Time to parse it, with all that it includes.
FROM (
  SELECT header, via, sum(count) AS count, CAST(total(dur) AS INT) AS total_dur
  FROM build_include GROUP BY header, via) r;
