-- A session has one dialect, and a session that it opens starts with the same one.
\dialect
SELECT CAST(1.5 AS int);
\dialect postgres
SELECT CAST(1.5 AS int);
\session other
\c
\dialect
\dialect tsql
SELECT CAST(1.5 AS int);
\session main
\dialect
\dialect mysql
