-- With callees, and of itself.
cpu_dur INT, wait_dur INT, samples INT, self_cpu_dur INT, self_wait_dur INT, self_samples INT
