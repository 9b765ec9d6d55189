-- One row per function and heap, over all inputs.
SELECT
  $source_columns,
  line, -- Its line with most `alloc_bytes`; NULL if unknown.
  $heap_columns,
  $code_columns
FROM _code_alloc r WHERE kind = 0;
