-- The back end's time by function and file.
(
  WITH run AS (
    SELECT parent_id, track, detail, dur,
           name IN (SELECT id FROM _name WHERE text = 'OptFunction') AS is_codegen FROM _span
    WHERE name IN (SELECT id FROM _name WHERE text IN ('OptFunction'))
       -- LLVM runs a function's passes right under these, with the function as their detail.
       OR path IN (SELECT id FROM _path WHERE parent_id IN (SELECT id FROM _path WHERE name IN (
            SELECT id FROM _name
            WHERE text IN ('ModuleToFunctionPassAdaptor', 'CGSCCToFunctionPassAdaptor'))))
    $computed_once),
  -- The optimiser's spans lie beside their module's, not inside it.
  only_module AS (
    SELECT track, max(detail) AS detail FROM _span
    WHERE name IN (SELECT id FROM _name WHERE text IN ('OptModule', 'Optimizer'))
    GROUP BY track HAVING count(DISTINCT nullif(_span.detail, 0)) = 1 AND count(DISTINCT name) = 2
    $computed_once),
  place AS (
    SELECT parent_id, track, coalesce(
      (SELECT target FROM _track t CROSS JOIN _process USING (upid) WHERE t.id = r.track),
      (SELECT $forward_path FROM _detail WHERE id = coalesce(m.detail,
        (WITH RECURSIVE up(id, module) AS (
           SELECT r.parent_id, NULL
           UNION ALL
           SELECT parent_id,
                  CASE WHEN name IN (SELECT id FROM _name WHERE text = 'OptModule') THEN detail END
           FROM up CROSS JOIN _span USING (id) WHERE module IS NULL LIMIT 16)
         SELECT max(module) FROM up))),
      $input_path) AS file
    FROM (SELECT DISTINCT parent_id, track FROM run) r LEFT JOIN only_module m USING (track)
    $computed_once)
  SELECT text, family, file, CAST(total(dur) AS INT) AS total_dur,
         CAST(total(dur * is_codegen) AS INT) AS codegen_dur
  FROM run CROSS JOIN place ON place.track = run.track AND place.parent_id IS run.parent_id
  CROSS JOIN _detail ON _detail.id = detail GROUP BY text, file)
