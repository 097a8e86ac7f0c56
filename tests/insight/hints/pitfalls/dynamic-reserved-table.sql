CREATE QUEUE [order];
DECLARE @name sysname = 'order';
DECLARE @sql nvarchar(99) = 'RECEIVE * FROM ' + {{@name=>QUOTENAME(@name)}};
EXEC (@sql);
