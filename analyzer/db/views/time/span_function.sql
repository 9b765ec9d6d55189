-- One row per name of an innermost span and function, over all inputs.
SELECT
  $name AS span_name, -- The span's name; NULL outside any span.
  $source_columns,
  $code_time_columns,
  alloc_bytes, -- Bytes allocated, with callees; NULL if no stack of an allocation has it there.
  self_alloc_bytes -- Bytes that it asked of the allocator itself.
FROM (
  SELECT name, function, file, max(cpu_dur) AS cpu_dur, max(self_cpu_dur) AS self_cpu_dur,
    max(wait_dur) AS wait_dur, max(self_wait_dur) AS self_wait_dur, max(samples) AS samples,
    max(self_samples) AS self_samples, max(alloc_bytes) AS alloc_bytes,
    max(self_alloc_bytes) AS self_alloc_bytes
  FROM _span_function GROUP BY name, function, file) r;
