-- Count visits when two come at once
--> exercise: upsert
--> explore
--
-- The procedure visit adds one to a page's count, and makes the row if it is
-- missing. Two sessions may call it at the same moment. Change it so that
-- both visits are counted, and neither call fails.
--
-- A transaction alone is not enough. The row that is missing must be locked
-- too, which the table hints UPDLOCK and HOLDLOCK do together.
--
-- It goes with:  dialogsql --lesson race
-- To mark it:    dialogsql --exercise upsert.sql

CREATE TABLE visits (page varchar(20) PRIMARY KEY, n int);
GO

--> answer
CREATE PROCEDURE visit @page varchar(20) AS
    IF EXISTS (SELECT * FROM visits WHERE page = @page)
        UPDATE visits SET n = n + 1 WHERE page = @page;
    ELSE
        INSERT INTO visits VALUES (@page, 1);
--> end of answer
GO

-- Two first visits come at once, and then two more.
EXEC visit 'help';
\session a
EXEC visit 'home';
\session b
EXEC visit 'home';
\session main
IF NOT EXISTS (SELECT * FROM visits WHERE page = 'home' AND n = 2)
    THROW 50000, 'the page home had two visits, but its count is not 2', 1;
\session a
EXEC visit 'home';
\session b
EXEC visit 'home';
\session main
IF NOT EXISTS (SELECT * FROM visits WHERE page = 'home' AND n = 4)
    THROW 50000, 'the page home had four visits, but its count is not 4', 1;
IF NOT EXISTS (SELECT * FROM visits WHERE page = 'help' AND n = 1)
    THROW 50000, 'the page help had one visit, but its count is not 1', 1;
