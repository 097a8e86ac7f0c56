-- The queries with which people look at code, sessions and the size of a queue.
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
CREATE TABLE t (n int);
GO
CREATE PROCEDURE p AS
INSERT t SELECT 1 FROM q; EXEC later; WAITFOR DELAY '00:01';
GO
CREATE PROCEDURE later AS RETURN;
GO
EXEC sp_helptext 'p';
SELECT referenced_entity_name FROM sys.sql_expression_dependencies
WHERE referencing_id = OBJECT_ID('p') ORDER BY 1;
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('a');
SEND ON CONVERSATION @h ('b');
SELECT p.rows, IIF(a.total_pages > 0, 'has pages', 'none')
FROM sys.internal_tables AS i
JOIN sys.partitions AS p ON p.object_id = i.object_id AND p.index_id = 1
JOIN sys.allocation_units AS a ON a.container_id = p.partition_id AND a.type = 1
WHERE i.parent_object_id = OBJECT_ID('q');
\session worker
EXEC p;
\session main
SELECT r.session_id, OBJECT_NAME(t.objectid), LEFT(t.text, 18)
FROM sys.dm_exec_requests AS r CROSS APPLY sys.dm_exec_sql_text(r.sql_handle) AS t
WHERE r.session_id <> @@SPID;
EXEC sp_helptext 'q';
