-- In the order of enum tally_figure.
bytes INT, count INT, peak_bytes INT, leaked_bytes INT, leaked_count INT, short_lived INT
