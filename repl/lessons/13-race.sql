-- A race: the update that is lost, and how to find it
--
-- Two clerks each sell one box of tea. They read the stock, and write
-- back one less.
CREATE TABLE stock (item varchar(9) PRIMARY KEY, boxes int);
INSERT INTO stock VALUES ('tea', 10), ('milk', 10);

-- Clerk a reads 10. The transaction does not help: a read takes no lock.
\session a
BEGIN TRANSACTION;
DECLARE @tea int = (SELECT boxes FROM stock WHERE item = 'tea');

-- Just then, clerk b reads 10 as well, and writes 9.
\session b
BEGIN TRANSACTION;
DECLARE @tea int = (SELECT boxes FROM stock WHERE item = 'tea');
UPDATE stock SET boxes = @tea - 1 WHERE item = 'tea';
COMMIT;

-- Clerk a still believes in the 10, and also writes 9.
\session a
UPDATE stock SET boxes = @tea - 1 WHERE item = 'tea';
COMMIT;

-- Two boxes are sold, and the stock is down by one. There was no error.
\session main
SELECT boxes AS tea FROM stock WHERE item = 'tea';

-- Now the milk. UPDLOCK says "I will change this", and locks the row.
\session a
BEGIN TRANSACTION;
DECLARE @milk int =
    (SELECT boxes FROM stock WITH (UPDLOCK) WHERE item = 'milk');

-- This time b must wait before it can read.
\session b
BEGIN TRANSACTION;
DECLARE @milk int =
    (SELECT boxes FROM stock WITH (UPDLOCK) WHERE item = 'milk');
UPDATE stock SET boxes = @milk - 1 WHERE item = 'milk';
COMMIT;

-- When a commits, b goes on, and reads the 9.
\session a
UPDATE stock SET boxes = @milk - 1 WHERE item = 'milk';
COMMIT;

\session main
SELECT boxes AS milk FROM stock WHERE item = 'milk';

-- We chose the unlucky order by hand. A server chooses by chance, so a
-- test may never meet it. This command tries every order of this lesson:
--     dialogsql --explore --lesson race
\diagram
