-- A look-up costs as much when it finds nothing, and most spans have no detail. The cast lets
-- `detail = 404` match.
CAST(CASE WHEN r.detail THEN (SELECT text FROM _detail WHERE id = r.detail) END AS TEXT)
