-- One row per header.
SELECT
  header, -- As in `build_include`.
  count, -- Times included.
  direct_count, -- The part of `count` that is `direct`.
  total_dur, -- Time to parse it, with all that it includes.
  $is_system AS is_system, -- 1 if its path is among a compiler's, the system's or a package manager's.
  bytes AS alloc_bytes -- Bytes allocated in `total_dur`; NULL without a recording of them.
FROM (
  WITH $sources
  SELECT source.path AS header, sum(count) AS count, sum(direct) AS direct_count,
         CAST(total(dur) AS INT) AS total_dur, $sum_of_bytes AS bytes
  -- Spans are grouped by the ids of their details before any text is touched.
  FROM (SELECT detail, sum(counts) AS count, sum(counts AND direct) AS direct,
               CAST(total(dur) AS INT) AS dur, $sum_of_bytes AS bytes
        -- The LIMIT has parents looked up before the sort, while their pages are at hand.
        FROM (SELECT detail, dur, $is_direct AS direct, $is_inclusion AS counts, $span_bytes AS bytes
              FROM _span s WHERE $is_source LIMIT -1)
        GROUP BY detail)
  CROSS JOIN source USING (detail) WHERE is_header GROUP BY header) r;
