-- The call paths that held most at a heap's peak
-- Needs heap: the input has no heap; record one with --alloc counts
SELECT p.pid, p.name AS process, h.heap, h.peak_bytes, h.peak_count AS blocks,
       round(100.0 * h.peak_bytes / whole.peak_bytes, 1) AS percent, h.estimated,
       coalesce(call_path(path_id), '(outside any span)') AS path
FROM (SELECT * FROM heap_path WHERE peak_bytes > 0 AND heap <> 'mmap'
      ORDER BY peak_bytes DESC LIMIT 50) h
JOIN heap whole USING (upid, heap)
JOIN process p USING (upid)
ORDER BY h.peak_bytes DESC, path;
