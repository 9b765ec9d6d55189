id, -- Identifies the track.
name, -- Its name; NULL for a thread's own.
type, -- `thread`, `side`, `async`, `lane` or `counter`.
parent_id -- For a side track, its thread's own; else NULL.
