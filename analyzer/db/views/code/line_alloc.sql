-- One row per line of a function and heap, over all inputs.
SELECT
  $source_columns,
  line, -- The line of the call; NULL if unknown.
  $heap_columns,
  $code_columns
FROM _code_alloc r WHERE kind = 1;
