-- One row per argument of a slice.
SELECT
  r.arg_set AS arg_set_id, -- Equal in the arguments of one slice; slices may share a set.
  flat_key, -- `key` without array indexes.
  key, -- Its path, such as `args.files[0].name`.
  CASE WHEN r.type IN (1, 4) THEN r.value END AS int_value, -- The value of an `int` or a `bool`.
  CASE WHEN r.type = 3 THEN r.value END AS string_value, -- The value of a `string`.
  CASE WHEN r.type = 2 THEN r.value END AS real_value, -- The value of a `real`.
  CASE r.type WHEN 0 THEN 'null' WHEN 1 THEN 'int' WHEN 2 THEN 'real'
    WHEN 3 THEN 'string' WHEN 4 THEN 'bool' END
    AS value_type, -- `int`, `real`, `string`, `bool` or `null`.
  CASE WHEN r.type != 4 THEN CAST(r.value AS TEXT) WHEN r.value THEN 'true' ELSE 'false' END
    AS display_value -- The value as text.
FROM (
  -- `type` is an enum sink_arg_type. SQLite searches each half by its key only if their columns
  -- have equal affinities.
  SELECT arg_set, (SELECT text FROM _name WHERE id = r.flat_key) AS flat_key,
         (SELECT text FROM _name WHERE id = r.key) AS key, type, +value AS value
  FROM _arg r
  UNION ALL
  SELECT id, CAST('args.detail' AS TEXT), CAST('args.detail' AS TEXT), CAST(3 AS INT), +text
  FROM _detail) r;
