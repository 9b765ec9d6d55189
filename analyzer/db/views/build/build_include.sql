-- One row per inclusion of a header, and one more where g++ came back to parse it.
SELECT
  id, -- As in `span`.
  header, -- Its path, with forward slashes and without `.` and `x/..`.
  $input_path AS file, -- As in `build_file`.
  -- Ancestors are reached by primary key, since a join on `parent_id` may scan for each row.
  (WITH RECURSIVE up(id, chain, level) AS (
     SELECT r.parent_id, NULL, 0
     UNION ALL
     SELECT parent_id, iif($is_source, $base_name || coalesce(' > ' || chain, ''), chain), level + 1
     FROM up CROSS JOIN _span USING (id) LEFT JOIN _detail ON _detail.id = detail
     WHERE ($is_source AND text NOT NULL OR $is_declaration) AND level < 200)
   SELECT chain FROM up ORDER BY level DESC LIMIT 1)
    AS via, -- The files that led to it, outermost first, as `a.h > b.h`; NULL if none.
  direct, -- 1 unless a header included it.
  dur, -- Time to parse it, with all that it includes.
  count, -- 1, or 0 in the row for g++'s parsing.
  bytes AS alloc_bytes -- Bytes allocated in that time; NULL without a recording of them.
FROM (
  WITH $sources
  SELECT s.id, s.parent_id, s.track, s.dur, source.path AS header,
         $is_direct AS direct, $is_inclusion AS count, $span_bytes AS bytes
  FROM _span s CROSS JOIN source USING (detail) WHERE $is_source AND is_header) r;
