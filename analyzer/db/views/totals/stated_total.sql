-- One row per sum that a tool gives beside its spans, such as clang's `Total` rows.
SELECT
  input_id, -- The `input` that it came from.
  upid, -- Its `process`.
  $name AS name, -- The spans' name.
  calls, -- How many the tool counted; NULL if not given.
  dur -- Their time, with those too short for the tool to write.
FROM _stated_total r;
