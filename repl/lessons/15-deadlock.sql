-- A deadlock: two transactions that wait for each other
--
-- A transfer changes two accounts, and locks each row as it gets there.
CREATE TABLE accounts (id int PRIMARY KEY, balance int);
INSERT INTO accounts VALUES (1, 100), (2, 100);

-- Session a starts to move 10 from account 1 to account 2.
\session a
BEGIN TRANSACTION;
UPDATE accounts SET balance -= 10 WHERE id = 1;

-- Session b starts to move 30 the other way.
\session b
BEGIN TRANSACTION;
UPDATE accounts SET balance -= 30 WHERE id = 2;

-- Now b needs account 1, which a holds. It waits. So far this is only
-- blocking, which would end when a commits.
BEGIN TRY
    UPDATE accounts SET balance += 30 WHERE id = 1;
    COMMIT;
END TRY
BEGIN CATCH
    PRINT CONCAT('error ', ERROR_NUMBER(), ': I am the deadlock victim');
    ROLLBACK;
END CATCH;

-- But a needs account 2, which b holds. Neither could ever go on, so one
-- of them gets error 1205 and is undone, and that frees the other.
\session a
BEGIN TRY
    UPDATE accounts SET balance += 10 WHERE id = 2;
    COMMIT;
END TRY
BEGIN CATCH
    PRINT CONCAT('error ', ERROR_NUMBER(), ': I am the deadlock victim');
    ROLLBACK;
END CATCH;

-- One transfer happened whole, and the other not at all. The victim
-- should try again.
\session main
SELECT id, balance FROM accounts ORDER BY id;

-- A deadlock needs a cycle. If every transfer locked the lower id first,
-- the second one would only wait its turn.
\diagram
