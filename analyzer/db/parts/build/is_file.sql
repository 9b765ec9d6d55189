-- Whether the pass `w` stands for a file: OCaml names a root after its source.
(w.pass_id IS NULL AND w.track IN $ocaml_tracks
 AND (SELECT instr(text, '.') FROM _name WHERE id = w.name))
