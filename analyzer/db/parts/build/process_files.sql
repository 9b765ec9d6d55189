-- What each process compiled. A log of many compilations may name none of them.
(SELECT upid AS file_upid, coalesce(target,
          path || CASE WHEN count(*) OVER (PARTITION BY input_id) > 1
            THEN ' (run ' || row_number() OVER (PARTITION BY input_id ORDER BY upid) || ')'
            ELSE '' END) AS label
 FROM _process JOIN _input ON id = input_id)
