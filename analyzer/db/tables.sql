-- The tables behind the views. To add a table, a column or an index, add it here, and give it a
-- rule in merge/rules.c: older files then have it too (spec/migrations.md). Rows are inserted by
-- position, so a column goes last unless its insert names it.

CREATE TABLE _name(id INTEGER PRIMARY KEY, text TEXT);

-- `family` is the text without its template arguments, if it has any.
CREATE TABLE _detail(id INTEGER PRIMARY KEY, text TEXT, family TEXT);

-- SQLite stores 0 and NULL in no bytes, so a leaf pays nothing for the child columns. The links are
-- distances, but the parent is a plain id, which a join can index by itself. With the id last, an
-- insert that leaves it out neither copies its columns nor seeks.
CREATE TABLE _span(parent_id INT, previous INT, track INT, path INT, name INT, ts INT, shape INT,
  detail INT, dur INT, child_dur INT, last_child INT, alloc_bytes INT, alloc_count INT,
  child_alloc_bytes INT, arg_set INT, id INTEGER PRIMARY KEY);

CREATE TABLE _block(track INT, first_ts INT, first_id INT, last_ts INT, last_id INT,
  PRIMARY KEY (track, first_ts, first_id)) WITHOUT ROWID;

-- Of each track with timed spans. `height` is its greatest depth plus one.
CREATE TABLE _extent(track INTEGER PRIMARY KEY, first_ts INT, last_ts INT, height INT,
  has_own_root INT);

CREATE TABLE _unfinished(id INTEGER PRIMARY KEY, parent_id INT, track INT, path INT, name INT,
  ts INT, shape INT, detail INT, dur INT);

CREATE TABLE _summary(name INTEGER PRIMARY KEY, $stored_cost);

-- `percent` of the name's calls, rounded down, are in this bucket or a lower one.
CREATE TABLE _duration(name INT, min_dur INT, max_dur INT, calls INT, percent INT,
  PRIMARY KEY (name, min_dur)) WITHOUT ROWID;

CREATE TABLE _slowest(name INT, span_id INT, dur INT, PRIMARY KEY (name, span_id)) WITHOUT ROWID;

-- In these two, `slowest` is the slowest of the spans that have a row.
CREATE TABLE _detail_summary(name INT, detail INT, slowest INT, $stored_cost);

CREATE TABLE _path(id INTEGER PRIMARY KEY, parent_id INT, depth INT, name INT, overlaps INT,
  slowest INT, $stored_cost);
CREATE INDEX _path_by_parent ON _path(parent_id);

CREATE TABLE _mark(id INTEGER PRIMARY KEY, span_id INT, track INT, name INT, ts INT, shape INT,
  arg_set INT);
CREATE INDEX _mark_by_time ON _mark(track, ts);

CREATE TABLE _arg(arg_set INT, key INT, flat_key INT, type INT, value BLOB, PRIMARY KEY (arg_set,
  key)) WITHOUT ROWID;

CREATE TABLE _flow(id INTEGER PRIMARY KEY, slice_out INT, slice_in INT);
CREATE INDEX _flow_by_out ON _flow(slice_out);
CREATE INDEX _flow_by_in ON _flow(slice_in);

CREATE TABLE _request(id INTEGER PRIMARY KEY, request_id INT, begin_utid INT, end_utid INT);

CREATE TABLE _request_span(request INT, span_id INT, PRIMARY KEY (request, span_id)) WITHOUT ROWID;

CREATE TABLE _stated_total(input_id INT, upid INT, name INT, calls INT, dur INT);

CREATE TABLE _gap(track INT, ts INT, dur INT, lost_events INT);
CREATE INDEX _gap_by_time ON _gap(track, ts);

-- `cause` is an enum unknown_cause.
CREATE TABLE _unknown(upid INT, utid INT, ts INT, dur INT, cause INT);
CREATE INDEX _unknown_by_place ON _unknown(upid, utid, ts);

CREATE TABLE _track(id INTEGER PRIMARY KEY, input_id INT, utid INT, upid INT, kind INT, name TEXT,
  parent_id INT, has_allocations INT);

CREATE TABLE _thread(utid INTEGER PRIMARY KEY, upid INT, tid INT, name TEXT, start_ts INT,
  end_ts INT, is_main_thread INT, unfinished INT, busy_dur INT, $stored_allocations, cpu_dur INT,
  runnable_dur INT);

CREATE TABLE _process(upid INTEGER PRIMARY KEY, input_id INT, pid INT, name TEXT, cmdline TEXT,
  start_ts INT, end_ts INT, start_wall_time INT, parent_pid INT, host TEXT, boot_id TEXT,
  ending TEXT, exit_status INT, signal INT, alloc_mode TEXT, peak_resident INT, parent_upid INT,
  previous_upid INT, $stored_allocations, unmatched_free_count INT, repeated_alloc_count INT,
  live_coverage TEXT, cpu_dur INT, runnable_dur INT, cpu_source TEXT, cpu_hz INT,
  command_upid INT, target TEXT);

CREATE TABLE _command(upid INTEGER PRIMARY KEY, name TEXT, source TEXT, output TEXT);

-- `upid` is that of a recorded command, or of the process that stands for a ninja log.
CREATE TABLE _critical_job(upid INT, position INT, name TEXT, ts INT, dur INT, inferred INT);

CREATE TABLE _heap(upid INT, name INT, peak_ts INT, peak_bytes INT, peak_count INT, end_bytes INT,
  end_count INT, estimated INT, peaks INT);
CREATE INDEX _heap_by_process ON _heap(upid);

CREATE TABLE _heap_path(upid INT, name INT, path_id INT, peak_bytes INT, peak_count INT,
  end_bytes INT, end_count INT, estimated INT);
CREATE INDEX _heap_path_by_process ON _heap_path(upid);

CREATE TABLE _heap_point(upid INT, name INT, ts INT, live_bytes INT, peak_bytes INT, estimated INT);

CREATE TABLE _resident_part(upid INT, name INT, bytes INT);

CREATE TABLE _argument(upid INT, position INT, value TEXT);

CREATE TABLE _label(upid INT, key TEXT, value TEXT);
CREATE INDEX _label_by_process ON _label(upid);

CREATE TABLE _heartbeat(upid INT, ts INT, wall_time INT, resident INT, peak_resident INT,
  cgroup_usage INT, cgroup_limit INT, file_resident INT, user_dur INT, system_dur INT,
  minor_faults INT, major_faults INT, voluntary_switches INT, involuntary_switches INT, threads INT,
  descriptors INT, throttled_dur INT, throttled_periods INT);
CREATE INDEX _heartbeat_by_process ON _heartbeat(upid, ts);

CREATE TABLE _snapshot(upid INT, number INT, file TEXT, is_input INT, is_early INT, ts INT,
  wall_time INT, cause TEXT, name TEXT, dur INT, resident INT, threshold INT, tid INT,
  request_id INT);

CREATE TABLE _skipped_trigger(upid INT, why TEXT, count INT, error TEXT);

CREATE TABLE _input(id INTEGER PRIMARY KEY, run INT, path TEXT, format TEXT, clock TEXT, bytes INT);
-- With the `+`, only an append uses it, and `input` keeps its order.
CREATE INDEX _input_by_path ON _input(+path);

-- spec/runs.md describes these three.
CREATE TABLE _run(number INTEGER PRIMARY KEY, label TEXT, directory TEXT);

CREATE TABLE _run_summary(run INT, name INT, $stored_cost);

CREATE TABLE _fingerprint(input_id INT, identity INT, extent INT);
CREATE INDEX _fingerprint_by_identity ON _fingerprint(identity);
CREATE INDEX _fingerprint_by_input ON _fingerprint(input_id);

CREATE TABLE _diagnostic(input_id INT, kind TEXT, count INT, message TEXT);

-- Passes and tasks. `pass_id` is the pass around a pass, or the one that made a task; the `seen`
-- columns are from recorded allocations.
CREATE TABLE _work(id INTEGER PRIMARY KEY, is_task INT, upid INT, utid INT, track INT, path INT,
  name INT, detail INT, ts INT, dur INT, shape INT, serial INT, accumulates INT, recursion INT,
  pass_id INT, pass_serial INT, pass_name INT, seen_alloc INT, seen_growth INT, seen_peak INT,
  seen_live INT, $stored_measured);
CREATE INDEX _pass_by_serial ON _work(upid, serial) WHERE NOT is_task;

CREATE TABLE _process_cost(upid INTEGER PRIMARY KEY, $stored_measured);

CREATE TABLE _gc(id INTEGER PRIMARY KEY, upid INT, utid INT, pass_id INT, pool INT, cause INT,
  ts INT, dur INT, this_thread INT);
CREATE INDEX _gc_by_time ON _gc(utid, ts);

CREATE TABLE _path_counter(path_id INT, counter INT, kind INT, value INT);

CREATE TABLE _name_counter(name INT, counter INT, kind INT, value INT);

CREATE TABLE _detail_counter(name INT, detail INT, counter INT, kind INT, value INT);

CREATE TABLE _level_track(id INTEGER PRIMARY KEY, upid INT, name INT);

CREATE TABLE _level(id INTEGER PRIMARY KEY, track_id INT, ts INT, value INT);
CREATE INDEX _level_by_time ON _level(track_id, ts);

CREATE TABLE _heap_alloc(upid INT, heap INT, path_id INT, estimated INT, $stored_tally);

CREATE TABLE _code_text(id INTEGER PRIMARY KEY, text TEXT);

CREATE TABLE _module(id INTEGER PRIMARY KEY, path TEXT, build_id TEXT);

CREATE TABLE _module_load(upid INT, module INT, bias INT);

CREATE TABLE _frame(id INT, position INT, function INT, file INT, line INT, inlined INT, module INT,
  address INT, is_allocator INT, is_standard INT, PRIMARY KEY (id, position)) WITHOUT ROWID;

CREATE TABLE _stack(id INTEGER PRIMARY KEY, caller_id INT, frame_id INT);

CREATE TABLE _stack_alloc(stack_id INT, upid INT, heap INT, path_id INT, estimated INT,
  $stored_tally);

-- Blocks of packed columns, as analyzer/sink/digest/ writes them. Only what the other tables say.
CREATE TABLE _stack_digest(id INTEGER PRIMARY KEY, base INT, data BLOB);

CREATE TABLE _call_alloc(frame INT, heap INT, estimated INT, bytes INT, count INT);

-- Three tallies: with callees, of itself, and with the standard library's.
CREATE TABLE _code_alloc(kind INT, function INT, file INT, line INT, heap INT, estimated INT,
  total_bytes INT, total_count INT, total_peak_bytes INT, total_leaked_bytes INT,
  total_leaked_count INT, total_short_lived INT, total_live_before INT, total_live_after INT,
  $stored_tally, own_bytes INT, own_count INT, own_peak_bytes INT, own_leaked_bytes INT,
  own_leaked_count INT, own_short_lived INT, own_live_before INT, own_live_after INT);

-- Events share timestamps, so the heap's count of new peaks tells which blocks were live at the last.
-- One without a thread has its `upid`. `gone_ts` is when a block whose release was not seen was
-- found to be gone. If it `is_given_up`, `free_ts` is only when the recording lost sight of it.
CREATE TABLE _allocation(id INTEGER PRIMARY KEY, utid INT, span_id INT, stack_id INT, heap INT,
  estimated INT, address INT, bytes INT, objects INT, ts INT, free_ts INT, peaks_before INT,
  peaks_at_free INT, short_lived INT, upid INT, gone_ts INT, is_given_up INT);

CREATE TABLE _sample(utid INT, ts INT, span_id INT, stack_id INT, state INT, dur INT, samples INT,
  reason INT, unfinished INT, holder_tid INT);
CREATE INDEX _sample_by_time ON _sample(utid, ts);

CREATE TABLE _crash(upid INTEGER PRIMARY KEY, utid INT, signal INT, code INT, address INT,
  sender_pid INT);

-- The stacks of a crashed process's threads, from depth 0 outward. The crash's own has no `ts`.
CREATE TABLE _final_frame(upid INT, utid INT, ts INT, depth INT, frame_id INT);
CREATE INDEX _final_frame_by_process ON _final_frame(upid);

CREATE TABLE _path_time(upid INT, path_id INT, $stored_time);

CREATE TABLE _stack_time(stack_id INT, upid INT, path_id INT, $stored_time);

-- Unlike `_stack_time` it is always filled, since a report names the callers of waits.
CREATE TABLE _stack_wait(stack_id INT, upid INT, path_id INT, reason INT, wait_dur INT, waits INT,
  max_dur INT);

CREATE TABLE _code_time(kind INT, function INT, file INT, line INT, $stored_code_time);

-- A function's time and its bytes may be in separate rows.
CREATE TABLE _span_function(name INT, function INT, file INT, $stored_code_time, alloc_bytes INT,
  self_alloc_bytes INT);
