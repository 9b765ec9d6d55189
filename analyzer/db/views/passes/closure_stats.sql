-- One row per span name with a functional runtime's counters, without children, and one overall.
SELECT
  $name AS span_name, -- The innermost span's name; NULL in the row for everything.
  closures_created, -- Closures built.
  paps_created, -- Partial applications built.
  exact_calls, -- Calls of a closure with all its arguments.
  under_applications, -- Calls with too few.
  over_applications, -- Calls with too many.
  tail_calls, -- Calls that reused their frame; each is in another column too.
  direct_calls, -- Calls of a function known when compiling.
  builtin_calls, -- Calls of the runtime's own functions.
  peak_stack_depth, -- The deepest stack; NULL if not given.
  r.exact_calls + r.under_applications + r.over_applications + r.direct_calls
    + r.builtin_calls
    AS total_calls -- `exact_calls + under_applications + over_applications + direct_calls + builtin_calls`.
FROM (
  SELECT 1 AS overall, NULL AS name,
  $closure_counters
  GROUP BY overall
  UNION ALL
  SELECT 0, name,
  $closure_counters
  AND name IS NOT NULL GROUP BY name) r;
