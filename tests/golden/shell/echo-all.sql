-- flags: -qAt -a
\set n 2

SELECT 1,
  :n;
SELECT 3; SELECT 4;
\echo five
PRINT 6
GO
