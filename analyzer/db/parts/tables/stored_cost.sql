-- In the order of enum figure.
calls INT, total_dur INT, self_dur INT, min_dur INT, max_dur INT, alloc_bytes INT, alloc_count INT,
self_alloc_bytes INT, self_alloc_count INT
