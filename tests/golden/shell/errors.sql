-- An error names its place, and says which lines it kept from running.
CREATE TABLE stock (n int);
	PRINT N'通知';	SELECT * FROM stok;
PRINT 'skipped';
PRINT 'skipped too';
GO
CREATE PROCEDURE fail AS
    THROW 50001, 'no luck', 7;
GO
\set VERBOSITY verbose
\session other
EXEC fail;
\set VERBOSITY terse
PRINT 1 / 0;
\ecko mistyped
\if maybe
    PRINT 'not true';
\else
    PRINT 'so false';
\endif
\endif
SELECT n FROM stock \gset
