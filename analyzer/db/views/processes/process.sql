-- One row per recording of a program; `exec` starts another.
SELECT
  upid, -- Identifies the process; a `pid` repeats after `exec` and on reuse.
  input_id, -- The `input` that it came from.
  pid, -- The system's id for it.
  name, -- The program's name.
  cmdline, -- The command line, quoted for a shell; `argument` has the words.
  start_ts, -- When its recording began.
  end_ts, -- Its last event, heartbeat or ending.
  start_wall_time, -- `start_ts` in nanoseconds since 1970, UTC.
  parent_pid, -- The system's id for its parent.
  parent_upid, -- The process that created it; NULL if that is not among the inputs.
  previous_upid, -- The program that it replaced by `exec`; else NULL.
  host, -- The machine's name.
  boot_id, -- The machine's boot; times compare only within one.
  ending, -- `exited`, `stopped`, `executed`, `died`, `running` or `unknown`; NULL in another tool's profile.
  exit_status, -- Its status, if it `exited` and that is known.
  signal, -- The signal's number, if it `died` and that is known.
  alloc_mode, -- `stacks`, `sampled`, `counts` or `off` under the preload library; else `explicit`.
  peak_resident, -- The largest resident size that a `heartbeat` saw.
  $allocation_columns,
  unmatched_free_count, -- The part of `free_count` whose address was not live.
  repeated_alloc_count, -- Allocations at a live address; each replaces the older block.
  live_coverage, -- What its `heap` rows cover: `whole`, `since_fork`, `window`, `paused` or `lossy`.
  (SELECT max(estimated) FROM _heap WHERE upid = r.upid)
    AS estimated, -- 1 if a `heap` is sampled: its spans' and threads' allocations are then estimates.
  cpu_source, -- What took its CPU samples: `perf`, or the `timer` alone, which is no faster than the kernel's tick; NULL without samples of `record`.
  cpu_hz, -- The rate of samples that was asked for; NULL likewise.
  cpu_dur, -- Its time on a core as the kernel counted it, or else that of its threads; NULL without either.
  runnable_dur, -- Its threads' time waiting for a core; NULL if not recorded.
  command_upid, -- The `build_command` that it is a part of; NULL if none.
  target, -- In a build, the source, crate or output that it worked on; else NULL.
  r.name || coalesce(' ' || r.target, '') AS display_name, -- Its `name` and its `target`, as screens show it.
  (SELECT max(ts + dur) FROM _unknown WHERE upid = r.upid AND utid IS NULL AND cause = 0)
    AS window_start_ts, -- When the events that a flight recorder kept begin; NULL if none were rotated away.
  end_ts - start_ts - (SELECT $unknown_overlap FROM _unknown u WHERE u.upid = r.upid AND u.utid IS NULL)
    AS known_dur, -- From `start_ts` to `end_ts`, less its `unknown_time`.
  (SELECT signal FROM _crash WHERE upid = r.upid)
    AS crash_signal, -- The fatal signal that it died of, or in whose handler it ended; NULL if it did not crash. See `crash_stack`.
  (SELECT code FROM _crash WHERE upid = r.upid)
    AS crash_code, -- That signal's `si_code`: above 0 for a fault.
  (SELECT address FROM _crash WHERE upid = r.upid)
    AS fault_address, -- The address that the kernel gave for the fault; NULL if none.
  (SELECT sender_pid FROM _crash WHERE upid = r.upid)
    AS crash_sender_pid, -- The process that sent the signal; NULL for a fault.
  (SELECT utid FROM _crash WHERE upid = r.upid)
    AS crash_utid -- The `thread` that took it.
FROM _process r;
