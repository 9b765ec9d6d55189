-- One row per link from one slice to another.
SELECT
  id, -- Identifies the link.
  slice_out, -- The `slice` that it leaves.
  slice_in -- The `slice` that it enters.
FROM _flow r;
