-- Of `bytes`; NULL if all are. Unlike sum(), it cannot overflow.
CASE WHEN count(bytes) THEN CAST(total(bytes) AS INT) END
