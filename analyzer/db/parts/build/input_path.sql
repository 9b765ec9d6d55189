(SELECT (SELECT path FROM _input WHERE id = input_id) FROM _track WHERE id = r.track)
