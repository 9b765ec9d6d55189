-- One row per span name, detail and counter.
SELECT
  $name AS span_name, -- The innermost span's name.
  $detail AS detail, -- Its detail, as in `detail_summary`.
  $counter_columns
FROM _detail_counter r;
