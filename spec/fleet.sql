-- Loads the output of `passtrace export --to tables` into Spark, and computes `summary`.
--
--   spark-sql --conf spark.passtrace.tables=/data/fleet -i fleet.sql \
--     -e 'SELECT * FROM summary ORDER BY self_dur DESC LIMIT 20'

CREATE OR REPLACE TEMPORARY VIEW span (
  input_id STRING, id STRING, parent_id STRING, track_id STRING, utid STRING, depth BIGINT,
  kind STRING, name STRING, detail STRING, category STRING, ts BIGINT, dur BIGINT, self_dur BIGINT,
  unfinished BIGINT, inexact BIGINT, alloc_bytes BIGINT, alloc_count BIGINT,
  self_alloc_bytes BIGINT, recursion BIGINT, day DATE, machine STRING
) USING json OPTIONS (path '${spark.passtrace.tables}/span', mode 'FAILFAST');

CREATE OR REPLACE TEMPORARY VIEW input (
  id STRING, path STRING, format STRING, clock STRING, bytes BIGINT, day DATE, machine STRING
) USING json OPTIONS (path '${spark.passtrace.tables}/input', mode 'FAILFAST');

CREATE OR REPLACE TEMPORARY VIEW diagnostic (
  input_id STRING, kind STRING, count BIGINT, message STRING, day DATE, machine STRING
) USING json OPTIONS (path '${spark.passtrace.tables}/diagnostic', mode 'FAILFAST');

CREATE OR REPLACE TEMPORARY VIEW process (
  input_id STRING, upid STRING, parent_upid STRING, pid BIGINT, name STRING, cmdline STRING,
  host STRING, boot_id STRING, start_ts BIGINT, end_ts BIGINT, start_wall_time BIGINT,
  ending STRING, exit_status BIGINT, signal BIGINT, alloc_mode STRING, estimated BIGINT,
  peak_resident BIGINT, alloc_bytes BIGINT, alloc_count BIGINT, day DATE, machine STRING
) USING json OPTIONS (path '${spark.passtrace.tables}/process', mode 'FAILFAST');

CREATE OR REPLACE TEMPORARY VIEW label (
  input_id STRING, upid STRING, key STRING, value STRING, day DATE, machine STRING
) USING json OPTIONS (path '${spark.passtrace.tables}/label', mode 'FAILFAST');

CREATE OR REPLACE TEMPORARY VIEW thread (
  input_id STRING, utid STRING, upid STRING, tid BIGINT, name STRING, start_ts BIGINT,
  end_ts BIGINT, day DATE, machine STRING
) USING json OPTIONS (path '${spark.passtrace.tables}/thread', mode 'FAILFAST');

CREATE OR REPLACE TEMPORARY VIEW pass (
  input_id STRING, id STRING, upid STRING, name STRING, detail STRING, dur BIGINT, cpu_dur BIGINT,
  user_dur BIGINT, idle_dur BIGINT, gc_dur BIGINT, alloc_bytes BIGINT, top_heap BIGINT,
  retained_heap BIGINT, recursion BIGINT, day DATE, machine STRING
) USING json OPTIONS (path '${spark.passtrace.tables}/pass', mode 'FAILFAST');

CREATE OR REPLACE TEMPORARY VIEW gc (
  input_id STRING, upid STRING, pass_id STRING, pool STRING, cause STRING, ts BIGINT, dur BIGINT,
  day DATE, machine STRING
) USING json OPTIONS (path '${spark.passtrace.tables}/gc', mode 'FAILFAST');

CREATE OR REPLACE TEMPORARY VIEW heap (
  input_id STRING, upid STRING, heap STRING, peak_bytes BIGINT, end_bytes BIGINT, estimated BIGINT,
  day DATE, machine STRING
) USING json OPTIONS (path '${spark.passtrace.tables}/heap', mode 'FAILFAST');

CREATE OR REPLACE TEMPORARY VIEW mark (
  input_id STRING, span_id STRING, utid STRING, name STRING, ts BIGINT, day DATE, machine STRING
) USING json OPTIONS (path '${spark.passtrace.tables}/mark', mode 'FAILFAST');

-- One row per span name, as in `passtrace top`. A span inside another of its name is part of that
-- one's totals already. Where no allocations were recorded, a heap probe may give a pass's bytes.
CREATE OR REPLACE TEMPORARY VIEW summary AS
WITH children AS (
  SELECT parent_id AS id, sum(alloc_count) AS child_alloc_count
  FROM span WHERE alloc_count > 0 GROUP BY parent_id
), by_name AS (
  SELECT name,
         count(*) AS calls,
         sum(dur * (1 - recursion)) AS total_dur,
         sum(self_dur) AS self_dur,
         min(dur) AS min_dur,
         max(dur) AS max_dur,
         sum(alloc_bytes * (1 - recursion)) AS alloc_bytes,
         sum(alloc_count * (1 - recursion)) AS alloc_count,
         sum(self_alloc_bytes) AS self_alloc_bytes,
         sum(alloc_count - coalesce(child_alloc_count, 0)) AS self_alloc_count
  FROM span LEFT JOIN children USING (id) GROUP BY name
), probed AS (
  SELECT name, sum(alloc_bytes) AS probed_bytes FROM pass WHERE recursion = 0 GROUP BY name
)
SELECT name, calls, total_dur, self_dur, min_dur, max_dur,
       coalesce(alloc_bytes, probed_bytes) AS alloc_bytes, alloc_count, self_alloc_bytes,
       self_alloc_count
FROM by_name LEFT JOIN probed USING (name);

-- One row per recording that was exported more than once, and so counts more than once.
CREATE OR REPLACE TEMPORARY VIEW repeated_recording AS
SELECT host, boot_id, pid, start_ts, count(*) AS copies, collect_list(input_id) AS input_ids
FROM process WHERE boot_id IS NOT NULL
GROUP BY host, boot_id, pid, start_ts HAVING count(*) > 1;
