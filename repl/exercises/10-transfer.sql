-- Move money without a deadlock
--> exercise: transfer
--> explore: crash
--
-- Two transfers between the same accounts, in opposite directions, can
-- deadlock. Change the procedure so that they never do. A transfer must still
-- happen whole or not at all, even if its session dies.
--
-- It goes with:  dialogsql --lesson deadlock
-- To mark it:    dialogsql --exercise transfer.sql

CREATE TABLE accounts (id int PRIMARY KEY, balance int);
INSERT INTO accounts VALUES (1, 100), (2, 100);
CREATE TABLE returned (caller char(1));
GO

--> answer
CREATE PROCEDURE transfer @from int, @to int, @amount int AS
    BEGIN TRANSACTION;
    UPDATE accounts SET balance -= @amount WHERE id = @from;
    UPDATE accounts SET balance += @amount WHERE id = @to;
    COMMIT;
--> end of answer
GO

EXEC transfer 1, 2, 1;
IF NOT EXISTS (SELECT * FROM accounts WHERE id = 2 AND balance = 101)
    THROW 50000, 'a transfer does not move the money', 1;
GO
\session a
EXEC transfer 1, 2, 10;
INSERT INTO returned VALUES ('a');
\session b
EXEC transfer 2, 1, 30;
INSERT INTO returned VALUES ('b');
\session main
IF (SELECT SUM(balance) FROM accounts) <> 200
    THROW 50000, 'money was made or lost', 1;
IF (SELECT COUNT(*) FROM returned) = 2
AND (SELECT balance FROM accounts WHERE id = 2) <> 81
    THROW 50000, 'a transfer returned without moving the money', 1;
IF (SELECT balance FROM accounts WHERE id = 2) NOT IN (81, 71, 111)
    THROW 50000, 'the balances are not those that the transfers give', 1;
IF EXISTS (SELECT * FROM dialogsql.events WHERE event = 'deadlock')
    THROW 50000, 'there was a deadlock', 1;
