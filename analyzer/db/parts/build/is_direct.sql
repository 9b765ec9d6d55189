-- Whether no header included the span `s`. Needs `sources`.
NOT coalesce(
  (SELECT CASE WHEN name = s.name THEN detail WHEN $is_declaration THEN
     (WITH RECURSIVE up(id, level) AS (
        SELECT p.parent_id, 0
        UNION ALL
        SELECT parent_id, level + 1 FROM up CROSS JOIN _span USING (id)
        WHERE $is_declaration AND level < 200)
      SELECT detail FROM up CROSS JOIN _span USING (id) WHERE name = s.name) END
   FROM _span p WHERE p.id = s.parent_id)
  IN (SELECT detail FROM source WHERE is_header), 0)
