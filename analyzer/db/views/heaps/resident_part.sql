-- One row per part of a process's peak resident size.
SELECT
  upid, -- The `process`.
  $name AS part, -- `files`, `malloc`, `mmap`, `named heaps` or `unexplained`.
  bytes -- Its share; a process's rows add up to its `peak_resident`.
FROM _resident_part r;
