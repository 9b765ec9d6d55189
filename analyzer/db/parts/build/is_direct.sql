-- Whether no header included the span `s`. Needs `sources`.
NOT coalesce((SELECT detail FROM _span p WHERE p.id = s.parent_id AND p.name = s.name)
             IN (SELECT detail FROM source WHERE is_header), 0)
