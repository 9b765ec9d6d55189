-- span_shape() packs `shape`.
CASE r.shape >> 2 & 7 WHEN 0 THEN 'span' WHEN 1 THEN 'thread' WHEN 2 THEN 'pass'
  WHEN 3 THEN 'task' END
