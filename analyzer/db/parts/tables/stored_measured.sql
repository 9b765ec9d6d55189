-- In the order of enum profile_column.
time_dur INT, alloc_bytes INT, top_heap INT, abs_top_heap INT, cpu_dur INT, user_dur INT,
idle_dur INT, gc_dur INT, retained_heap INT
