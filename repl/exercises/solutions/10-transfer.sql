CREATE PROCEDURE transfer @from int, @to int, @amount int AS
    BEGIN TRANSACTION;
    -- Everyone locks the lower id first, so there can be no cycle.
    UPDATE accounts SET balance = balance WHERE id = IIF(@from < @to, @from, @to);
    UPDATE accounts SET balance -= @amount WHERE id = @from;
    UPDATE accounts SET balance += @amount WHERE id = @to;
    COMMIT;
