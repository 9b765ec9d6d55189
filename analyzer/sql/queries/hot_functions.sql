-- The functions that used most CPU time themselves
-- Needs function_time: the input has no samples; record them with --cpu
SELECT self_cpu_dur, round(100.0 * self_samples / sum(self_samples) OVER (), 1) AS sample_percent,
       cpu_dur, function, file, line
FROM function_time
WHERE self_samples > 0 AND function <> '(passtrace)'
ORDER BY self_cpu_dur DESC, self_samples DESC, function, file LIMIT 50;
