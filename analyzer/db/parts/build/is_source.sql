name IN (SELECT id FROM _name WHERE text IN ('Source', 'ParseSource'))
