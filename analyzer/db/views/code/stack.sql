-- One row per distinct call stack, over all inputs.
SELECT
  id, -- Identifies the stack; greater than its caller's.
  caller_id, -- The stack without its innermost frame; NULL for an outermost one.
  frame_id -- Its innermost frame: the rows of `frame` with this `id`.
FROM _stack r;
