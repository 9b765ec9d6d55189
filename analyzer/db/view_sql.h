/* Expressions that the views share. */
#ifndef ANALYZER_DB_VIEW_SQL_H
#define ANALYZER_DB_VIEW_SQL_H

/* Look-ups are subqueries, not joins: SQLite then runs only those whose column a query uses. */
#define NAME_IN(column) "(SELECT text FROM _name WHERE id = r." column ")"
#define NAME NAME_IN("name")
/* A look-up costs as much when it finds nothing, and most spans have no detail or category.
 * The cast lets `detail = 404` match. */
#define TEXT_IF(id, look_up) "CAST(CASE WHEN " id " THEN " look_up " END AS TEXT)"
#define DETAIL TEXT_IF("r.detail", "(SELECT text FROM _detail WHERE id = r.detail)")
#define OF_TRACK(expression) "(SELECT " expression " FROM _track WHERE id = r.track)"
#define IF_ALLOCATIONS(expression) OF_TRACK("CASE WHEN has_allocations THEN " expression " END")

/* `shape` is packed by span_shape(). */
#define DEPTH "r.shape >> 5 & 0xfffffff"
#define CATEGORY TEXT_IF("r.shape >> 33", NAME_IN("shape >> 33"))

/* Stored sets have negative ids. A detail stands for the set that holds nothing else. */
#define ARG_SET "CASE WHEN r.alloc_count < 0 THEN r.alloc_count ELSE r.detail END"

#endif
