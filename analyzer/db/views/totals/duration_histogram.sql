-- One row per span name and range of durations that has a span.
SELECT
  $name AS name, -- The spans' name.
  min_dur, -- The least `dur` that falls in the bucket.
  max_dur, -- The greatest; at most 1/32 more.
  calls -- Number of spans in it.
FROM _duration r;
