-- One row per function and file that the back end worked on.
SELECT
  r.text AS function, -- The function.
  file, -- Its process's `target`; else the module that holds it, or the trace's path.
  total_dur, -- Time in the optimiser's passes on it, and in generating its code.
  codegen_dur -- The part of that in `OptFunction` spans, which from clang 13 on only generate code.
FROM $function_costs r;
