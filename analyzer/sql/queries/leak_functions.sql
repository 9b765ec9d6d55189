-- The lines of code with most bytes never freed
-- Needs stack: the input has no stacks; record them with --alloc stacks or sampled
SELECT heap, own_leaked_bytes AS leaked_bytes, own_leaked_count AS blocks, estimated,
       function, file, line
FROM line_alloc
WHERE own_leaked_bytes > 0 AND heap <> 'mmap'
ORDER BY own_leaked_bytes DESC, function, line LIMIT 50;
