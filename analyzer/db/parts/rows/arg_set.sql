-- Stored sets have negative ids. A detail stands for the set that holds nothing else.
CASE WHEN r.alloc_count < 0 THEN r.alloc_count ELSE r.detail END
