-- `kind` is an enum track_kind.
(SELECT id, name,
        CASE kind WHEN 0 THEN 'thread' WHEN 1 THEN 'side' WHEN 2 THEN 'async' WHEN 3 THEN 'lane'
        END AS type,
        parent_id, input_id, upid, utid
 FROM _track
 UNION ALL
 SELECT id, $name, 'counter', NULL, (SELECT input_id FROM _process WHERE upid = r.upid), upid, NULL
 FROM _level_track r)
