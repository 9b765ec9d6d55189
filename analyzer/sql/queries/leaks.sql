-- The call paths with most bytes never freed
-- Needs heap: the input has no heap; record one with --alloc counts
SELECT p.pid, p.name AS process, p.ending, h.heap, h.end_bytes AS leaked_bytes,
       h.end_count AS blocks, h.estimated,
       coalesce(call_path(path_id), '(outside any span)') AS path
FROM (SELECT * FROM heap_path WHERE end_bytes > 0 AND heap <> 'mmap'
      ORDER BY end_bytes DESC LIMIT 50) h
JOIN process p USING (upid)
ORDER BY leaked_bytes DESC, path;
