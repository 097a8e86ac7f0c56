-- The first clause that fits decides each pair, and each case sees only the rows that it has.
CREATE TABLE stock (item int PRIMARY KEY, qty int NOT NULL DEFAULT 9, id int IDENTITY);
INSERT stock (item, qty) VALUES (1, 10), (2, 20), (3, 30), (4, 40);
MERGE INTO stock USING (VALUES (1, 5), (5, 50), (NULL, NULL)) AS s (item, qty) ON stock.item = s.item
WHEN MATCHED THEN UPDATE SET qty += s.qty
WHEN NOT MATCHED BY TARGET AND qty > 0 THEN INSERT (item, qty) VALUES (item, DEFAULT)
WHEN NOT MATCHED BY SOURCE AND qty > 25 THEN DELETE
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET qty = 0
OUTPUT $action, s.item, deleted.item, inserted.qty;
SELECT @@ROWCOUNT, SCOPE_IDENTITY();
-- A source row of NULLs is still a source row.
MERGE stock t USING (SELECT NULL AS n) s ON t.item = 1
WHEN MATCHED THEN UPDATE SET qty = 1 WHEN NOT MATCHED BY SOURCE AND item = 2 THEN DELETE;
-- Keys are judged by the end result.
WITH s AS (SELECT 1 AS item UNION ALL SELECT 7)
MERGE stock t USING s ON t.item = s.item
WHEN NOT MATCHED THEN INSERT (item) VALUES (1) WHEN MATCHED THEN UPDATE SET item = 6;
SELECT item, qty FROM stock ORDER BY item;
DECLARE @copy TABLE (item int PRIMARY KEY);
MERGE TOP (2) @copy c USING stock s JOIN stock o ON o.item = s.item ON c.item = s.item
WHEN NOT MATCHED THEN INSERT VALUES (s.item);
SELECT COUNT(*) FROM @copy;
