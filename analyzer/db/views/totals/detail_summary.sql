-- One row per name and detail, over the spans that have a detail.
SELECT
  $name AS name, -- The spans' name.
  CAST(coalesce($detail, '(other)') AS TEXT)
    AS detail, -- Their detail, or `(other)` past the limit.
  $cost_columns
FROM _detail_summary r;
