-- flags: -qAt --dialect tsql
-- Even NOLOCK waits for ALTER TABLE. A statement that has waited starts afresh, and does nothing twice.
CREATE TABLE t (id int);
CREATE TABLE copied (id int);
INSERT t VALUES (1), (2);
GO
CREATE PROCEDURE numbers AS BEGIN PRINT 'numbers runs once'; SELECT 3; END;
GO
BEGIN TRANSACTION;
ALTER TABLE t ADD note varchar(9) NOT NULL DEFAULT 'added';
\session dirty
SELECT * FROM t WITH (NOLOCK) WHERE id = 1;
\session condition
IF EXISTS (SELECT * FROM t) PRINT 'there are rows';
\session copier
INSERT copied SELECT id FROM t;
SELECT COUNT(*) FROM copied;
\session counter
DECLARE @n int = 0;
SELECT @n += CASE WHEN v = 1 THEN 1 ELSE (SELECT COUNT(*) FROM t WHERE id = v) END
FROM (VALUES (1), (2)) AS each (v);
\session caller
INSERT t (id) EXEC numbers;
SELECT * FROM t WHERE id = 3;
\session main
PRINT 'the DDL commits';
COMMIT;
