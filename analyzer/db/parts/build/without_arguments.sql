-- `text` with "<$>" for each outermost argument list, a '>' at a step. Each step copies the rest,
-- hence the cut. An operator's own brackets cannot be told from a list's, so it stays whole.
CASE WHEN instr(text, 'operator') OR NOT instr(text, '<') THEN text ELSE
  (WITH RECURSIVE step(done, depth, rest) AS (
    SELECT '', 0, substr(text, 1, 16384)
    UNION ALL
    SELECT CASE WHEN depth THEN done
                WHEN instr(substr(rest, 1, instr(rest, '>')), '<')
                THEN done || substr(rest, 1, instr(rest, '<')) || '$>'
                ELSE done || substr(rest, 1, instr(rest, '>')) END,
           max(depth + instr(rest, '>')
               - length(replace(substr(rest, 1, instr(rest, '>')), '<', '')) - 1, 0),
           substr(rest, instr(rest, '>') + 1)
    FROM step WHERE instr(rest, '>'))
  SELECT done || CASE WHEN depth THEN '' ELSE rest END FROM step WHERE NOT instr(rest, '>'))
END
