-- Ends a WITH table that is not to be merged into the query that reads it: SQLite flattens no
-- subquery that has an OFFSET. MATERIALIZED says so too, but SQLite 3.34 opens no file that has it.
LIMIT -1 OFFSET 0
