-- The buckets of the name of `r`, each with the number of its calls that are in higher ones.
(SELECT min_dur + (max_dur - min_dur) / 2 AS middle, total(calls) OVER () AS timed,
   total(calls) OVER () - total(calls) OVER (ORDER BY min_dur) AS slower
 FROM _duration WHERE name = r.name)
