-- Of a thread or a process.
alloc_bytes INT, alloc_count INT, free_count INT, outside_alloc_bytes INT, outside_alloc_count INT
