-- Stored sets have negative ids. A detail stands for the set that holds nothing else.
CASE WHEN r.arg_set THEN r.arg_set ELSE r.detail END
