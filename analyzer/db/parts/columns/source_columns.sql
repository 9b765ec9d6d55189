(SELECT text FROM _code_text WHERE id = r.function)
  AS function, -- The source name; module plus offset where there is no symbol.
(SELECT text FROM _code_text WHERE id = r.file) AS file -- The source file; NULL if unknown.
