-- Joined to a recording, newer clangs have this between a header and one that it includes.
name IN (SELECT id FROM _name WHERE text = 'ParseDeclarationOrFunctionDefinition')
