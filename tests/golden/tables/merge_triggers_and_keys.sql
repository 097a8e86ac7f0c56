-- Each action's triggers fire once, with the whole statement's @@ROWCOUNT, and foreign keys act.
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child (id int REFERENCES parent ON DELETE CASCADE ON UPDATE SET NULL);
INSERT parent VALUES (1), (2);
INSERT child VALUES (1), (2);
GO
CREATE TRIGGER told ON parent AFTER INSERT, UPDATE, DELETE AS
    SELECT @@ROWCOUNT, (SELECT COUNT(*) FROM inserted), (SELECT COUNT(*) FROM deleted);
GO
MERGE parent p USING (VALUES (1), (2), (3)) s (id) ON p.id = s.id
WHEN MATCHED AND s.id = 1 THEN DELETE
WHEN MATCHED THEN UPDATE SET id = 20
WHEN NOT MATCHED THEN INSERT VALUES (s.id);
SELECT COUNT(*), COUNT(id) FROM child;
