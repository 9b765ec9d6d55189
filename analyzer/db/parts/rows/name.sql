-- Look-ups are subqueries, not joins: SQLite then runs only those whose column a query uses.
(SELECT text FROM _name WHERE id = r.name)
