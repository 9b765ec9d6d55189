-- A span's bytes; NULL if its input has none.
iif(track IN (SELECT id FROM _track WHERE has_allocations), alloc_bytes, NULL)
