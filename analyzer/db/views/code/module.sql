-- One row per load of an executable or a library.
SELECT
  r.module AS id, -- Equal in the loads of one file.
  upid, -- The `process`.
  (SELECT path FROM _module WHERE id = r.module)
    AS path, -- Where it was on the recording machine.
  (SELECT build_id FROM _module WHERE id = r.module)
    AS build_id, -- In lower-case hex; NULL if it has none.
  bias -- What the loader added to the file's addresses.
FROM _module_load r;
