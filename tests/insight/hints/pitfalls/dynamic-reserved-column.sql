CREATE TABLE t (id int, [group] int);
DECLARE @name sysname = 'group';
DECLARE @sql nvarchar(99) = 'SELECT id, ' + {{@name=>QUOTENAME(@name)}} + ' FROM t';
EXEC sp_executesql @sql;
