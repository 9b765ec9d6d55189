-- The library reads its clocks a moment outside the span. Other tools' figures stay as given.
(SELECT (SELECT format = 'passtrace' FROM _input WHERE id = input_id)
  FROM _track WHERE id = r.track)
