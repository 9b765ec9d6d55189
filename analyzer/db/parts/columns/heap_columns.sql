(SELECT text FROM _name WHERE id = r.heap)
  AS heap, -- The heap's name; `malloc` for the default one.
estimated -- 1 if the figures come from samples.
