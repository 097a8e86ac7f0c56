-- refused: error 1205
CREATE PROCEDURE transfer @from int, @to int, @amount int AS
    BEGIN TRANSACTION;
    -- Everyone locks the lower id first, so there can be no cycle.
    UPDATE accounts SET balance = balance WHERE id = @to;
    UPDATE accounts SET balance -= @amount WHERE id = @from;
    UPDATE accounts SET balance += @amount WHERE id = @to;
    COMMIT;

-- refused: made or lost
CREATE PROCEDURE transfer @from int, @to int, @amount int AS
    -- Everyone locks the lower id first, so there can be no cycle.
    UPDATE accounts SET balance = balance WHERE id = IIF(@from < @to, @from, @to);
    UPDATE accounts SET balance -= @amount WHERE id = @from;
    UPDATE accounts SET balance += @amount WHERE id = @to;


-- refused: was a deadlock
CREATE PROCEDURE transfer @from int, @to int, @amount int AS
    BEGIN TRY
    BEGIN TRANSACTION;
    -- Everyone locks the lower id first, so there can be no cycle.
    UPDATE accounts SET balance = balance WHERE id = @from;
    UPDATE accounts SET balance -= @amount WHERE id = @from;
    UPDATE accounts SET balance += @amount WHERE id = @to;
    COMMIT;
    END TRY BEGIN CATCH ROLLBACK; EXEC transfer @from, @to, @amount; END CATCH;

-- refused: without moving the money
CREATE PROCEDURE transfer @from int, @to int, @amount int AS
    DECLARE @result int;
    BEGIN TRANSACTION;
    EXEC @result = sp_getapplock 'accounts', 'Exclusive', @LockTimeout = 0;
    IF @result >= 0
        UPDATE accounts SET balance += IIF(id = @to, @amount, -@amount)
            WHERE id IN (@from, @to);
    COMMIT;
