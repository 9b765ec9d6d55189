-- One row per function at a return address.
SELECT
  id, -- Equal in the functions that are inlined at one address.
  position, -- 0 for the innermost of those.
  $source_columns,
  line, -- The line of the call; NULL if unknown.
  inlined, -- 1 if it was inlined into the next position.
  r.module AS module_id, -- Its `module`; NULL for a frame that a runtime named.
  address, -- The return address in the module's file.
  is_allocator, -- 1 for `malloc`, `operator new` and the like.
  is_standard -- 1 in a language's standard library.
FROM _frame r;
