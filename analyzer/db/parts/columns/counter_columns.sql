(SELECT text FROM _name WHERE id = r.counter) AS counter, -- The counter's name.
CASE r.kind WHEN 0 THEN 'sum' WHEN 1 THEN 'peak' END AS kind, -- `sum` or `peak`.
value -- The sum or the maximum, without children.
