-- In the order of ALLOCATION_TALLY_CELLS.
bytes INT, count INT, peak_bytes INT, leaked_bytes INT, leaked_count INT, short_lived INT,
live_before INT, live_after INT
