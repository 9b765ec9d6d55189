-- `text` with forward slashes and without "." and "x/..", a component at a step.
(WITH RECURSIVE step(done, part, rest) AS (
  SELECT '', '', $forward_path || '/'
  UNION ALL
  SELECT CASE WHEN part = './' THEN done
              WHEN part = '../' AND done NOT IN ('', '/') AND '/' || done NOT GLOB '*/../'
              THEN rtrim(rtrim(done, '/'), replace(rtrim(done, '/'), '/', ''))
              ELSE done || part END,
         substr(rest, 1, instr(rest, '/')), substr(rest, instr(rest, '/') + 1)
  FROM step WHERE rest != '')
SELECT done || rtrim(part, '/') FROM step WHERE rest = '')
