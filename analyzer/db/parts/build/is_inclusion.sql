-- Whether a source's span counts as one. g++ reads a header in Source, and later parses it.
(name IN (SELECT id FROM _name WHERE text = 'Source'))
