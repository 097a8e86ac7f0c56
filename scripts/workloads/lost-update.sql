-- Two clerks each add one to a total, and one addition can be lost.
CREATE TABLE totals (id int PRIMARY KEY, total int);
INSERT totals VALUES (1, 0);
\session first
DECLARE @total int;
BEGIN TRANSACTION;
SELECT @total = total FROM totals WHERE id = 1;
UPDATE totals SET total = @total + 1 WHERE id = 1;
COMMIT;
\session second
DECLARE @total int;
BEGIN TRANSACTION;
SELECT @total = total FROM totals WHERE id = 1;
UPDATE totals SET total = @total + 1 WHERE id = 1;
COMMIT;
\session main
SELECT total FROM totals;
