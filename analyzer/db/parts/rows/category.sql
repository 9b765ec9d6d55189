-- span_shape() packs `shape`.
CAST(CASE WHEN r.shape >> 33 THEN (SELECT text FROM _name WHERE id = r.shape >> 33)
  END AS TEXT)
