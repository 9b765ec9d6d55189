-- The three hottest functions of each span
-- Needs function_time: the input has no samples; record them with --cpu
SELECT span_name, span_cpu_dur, self_cpu_dur, function, file
FROM (SELECT *, sum(self_cpu_dur) OVER (PARTITION BY span_name) AS span_cpu_dur,
             row_number() OVER (PARTITION BY span_name ORDER BY self_cpu_dur DESC, function) AS place
      FROM span_function WHERE self_cpu_dur > 0 AND function <> '(passtrace)')
WHERE place <= 3
ORDER BY span_cpu_dur DESC, span_name, place;
