-- One row per request and span that worked for it.
SELECT
  request, -- The `id` in `request`.
  span_id -- The `span` that was linked to it, or that began or ended it.
FROM _request_span r;
