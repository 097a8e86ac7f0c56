-- Under QUOTED_IDENTIFIER OFF double quotes make a string, and a routine keeps the setting it was made with.
SET QUOTED_IDENTIFIER OFF;
GO
CREATE PROCEDURE say AS PRINT "it's ""kept"""; EXEC ('PRINT "and in dynamic SQL"');
GO
SELECT "name", [name] FROM sys.databases WHERE name = "master";
SET QUOTED_IDENTIFIER ON;
SELECT "name" FROM sys.databases WHERE "name" = 'master';
EXEC say;
