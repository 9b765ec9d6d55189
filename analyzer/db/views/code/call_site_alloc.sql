-- One row per call instruction that led to allocations.
SELECT
  (SELECT path FROM _module WHERE id = r.module)
    AS module, -- The path of the executable or library.
  (SELECT build_id FROM _module WHERE id = r.module)
    AS build_id, -- In lower-case hex; NULL if it has none.
  address, -- The return address in the module's file.
  r.bytes AS alloc_bytes, -- Bytes allocated, with callees; recursion is counted once.
  r.count AS alloc_count, -- Allocations, with callees; recursion is counted once.
  estimated -- 1 if the figures come from samples.
FROM (
  SELECT module, address, CAST(total(bytes) AS INT) AS bytes, CAST(total(count) AS INT) AS count,
         max(estimated) AS estimated
  FROM _call_alloc JOIN _frame ON id = frame AND position = 0
  WHERE heap NOT IN (SELECT id FROM _name WHERE text = 'mmap') GROUP BY frame) r;
