-- Sessions that move amounts about, deadlock and retry, while another alters the table, lose nothing.
CREATE TABLE account (id int PRIMARY KEY, amount int);
CREATE TABLE moves (id int REFERENCES account, amount int);
INSERT account VALUES (0, 100), (1, 100), (2, 100);
GO
CREATE PROCEDURE shuffle @stride int AS
    DECLARE @done int = 0;
    WHILE @done < 20
    BEGIN TRY
        BEGIN TRAN;
        UPDATE account SET amount -= @stride WHERE id = @done % 3;
        WAITFOR DELAY '00:00:01';
        UPDATE account SET amount += @stride WHERE id = (@done + @stride) % 3;
        INSERT moves (id, amount) VALUES (@done % 3, -@stride), ((@done + @stride) % 3, @stride);
        COMMIT;
        SET @done += 1;
    END TRY
    BEGIN CATCH
        IF @@TRANCOUNT > 0 ROLLBACK;
        IF ERROR_NUMBER() <> 1205 THROW;
    END CATCH
GO
\session a
EXEC shuffle 1;
\session b
EXEC shuffle 2;
\session c
EXEC shuffle 4;
\session ddl
WAITFOR DELAY '00:00:05';
ALTER TABLE account ADD note int;
WAITFOR DELAY '00:00:05';
CREATE INDEX by_amount ON moves (amount);
\session main
WAITFOR DELAY '01:00';
SELECT SUM(amount), COUNT(note), (SELECT COUNT(*) FROM moves) FROM account;
SELECT COUNT(*) AS wrong FROM account a
WHERE amount <> 100 + (SELECT SUM(amount) FROM moves m WHERE m.id = a.id);
