-- One row for each of a name's 20 slowest spans.
SELECT
  $name AS name, -- What ran.
  span_id, -- The `span`.
  dur -- Time with children.
FROM _slowest r;
