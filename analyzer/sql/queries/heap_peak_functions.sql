-- The lines of code that held most at a heap's peak
-- Needs stack: the input has no stacks; record them with --alloc stacks or sampled
SELECT heap, own_peak_bytes AS peak_bytes, estimated, function, file, line
FROM line_alloc
WHERE own_peak_bytes > 0 AND heap <> 'mmap'
ORDER BY own_peak_bytes DESC, function, line LIMIT 50;
