-- The file that the track `r.track` is about: its process's target, or else its input.
(SELECT coalesce((SELECT target FROM _process WHERE upid = _track.upid),
                 (SELECT path FROM _input WHERE id = input_id)) FROM _track WHERE id = r.track)
