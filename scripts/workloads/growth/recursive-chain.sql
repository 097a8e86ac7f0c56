-- n: 400
-- A recursive query follows a chain of :n rows, on an index of the parent. Prints :n.
CREATE TABLE parts (id int PRIMARY KEY, parent int);
CREATE INDEX by_parent ON parts (parent);
INSERT parts SELECT value, value - 1 FROM GENERATE_SERIES(1, :n);
WITH chain AS (
    SELECT id FROM parts WHERE parent = 0
    UNION ALL
    SELECT p.id FROM parts AS p JOIN chain AS c ON p.parent = c.id
)
SELECT COUNT(*) FROM chain OPTION (MAXRECURSION 0);
