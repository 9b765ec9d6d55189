-- One row per kind of loss or repair in an input; none for a clean one.
SELECT
  input_id, -- The `input`; NULL for files that were not read.
  kind, -- A stable word, such as `ring_full`.
  count, -- How many events, bytes, spans or files it concerns.
  message -- The place and the cause.
FROM _diagnostic r;
