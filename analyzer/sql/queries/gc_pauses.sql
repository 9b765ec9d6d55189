-- Collection pauses by pool and cause
SELECT pool, cause, count(*) AS pauses, CAST(total(dur) AS INT) AS total_dur,
       CAST(round(median(dur)) AS INT) AS p50_dur,
       CAST(round(percentile(dur, 99)) AS INT) AS p99_dur,
       max(dur) AS max_dur,
       -- Beside max(), a bare column is from the row that has the maximum.
       (SELECT name FROM pass WHERE id = gc.pass_id) AS longest_in
FROM gc
GROUP BY pool, cause
ORDER BY total_dur DESC, pool, cause;
