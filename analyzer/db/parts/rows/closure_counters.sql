CAST(total(CASE text WHEN 'closures_created' THEN value END) AS INT) AS closures_created,
CAST(total(CASE text WHEN 'paps_created' THEN value END) AS INT) AS paps_created,
CAST(total(CASE text WHEN 'exact_calls' THEN value END) AS INT) AS exact_calls,
CAST(total(CASE text WHEN 'under_applications' THEN value END) AS INT) AS under_applications,
CAST(total(CASE text WHEN 'over_applications' THEN value END) AS INT) AS over_applications,
CAST(total(CASE text WHEN 'tail_calls' THEN value END) AS INT) AS tail_calls,
CAST(total(CASE text WHEN 'direct_calls' THEN value END) AS INT) AS direct_calls,
CAST(total(CASE text WHEN 'builtin_calls' THEN value END) AS INT) AS builtin_calls,
max(CASE text WHEN 'peak_stack_depth' THEN value END) AS peak_stack_depth
FROM _name_counter JOIN _name ON id = counter
WHERE text IN ('closures_created', 'paps_created', 'exact_calls', 'under_applications',
               'over_applications', 'tail_calls', 'direct_calls', 'builtin_calls',
               'peak_stack_depth')
