-- One row per span name and heap.
SELECT
  $name AS span_name, -- The innermost span's name in `call_tree`; NULL outside any span.
  (SELECT text FROM _name WHERE id = r.heap)
    AS heap, -- The heap's name; `malloc` for the default one.
  r.bytes AS alloc_bytes, -- Bytes allocated, without children.
  r.count AS alloc_count, -- Blocks and objects allocated, without children.
  estimated -- 1 if the figures come from samples.
FROM (
  SELECT name, heap, CAST(total(bytes) AS INT) AS bytes, CAST(total(count) AS INT) AS count,
         max(estimated) AS estimated
  FROM _heap_alloc LEFT JOIN _path ON id = path_id GROUP BY name, heap) r;
