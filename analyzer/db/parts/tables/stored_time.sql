-- In the order of TIME_TALLY_CELLS.
cpu_dur INT, wait_dur INT, samples INT
