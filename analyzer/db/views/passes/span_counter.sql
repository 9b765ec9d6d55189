-- One row per span name and counter.
SELECT
  $name AS span_name, -- The innermost span's name; NULL outside any span.
  $counter_columns
FROM _name_counter r;
