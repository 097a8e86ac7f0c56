-- An error in a trigger ends the transaction. So does ROLLBACK there, after which its work stands.
CREATE TABLE t (n int);
CREATE TABLE refusals (n int);
GO
CREATE TRIGGER guard ON t FOR INSERT AS
    DECLARE @n int = (SELECT MAX(n) FROM inserted);
    IF @n = 0 SELECT @n = 1 / @n;
    IF @n < 0
    BEGIN
        ROLLBACK;
        INSERT refusals VALUES (@n);
    END
GO
BEGIN TRAN;
INSERT t VALUES (1);
BEGIN TRY INSERT t VALUES (0); END TRY BEGIN CATCH SELECT ERROR_NUMBER(), XACT_STATE(); END CATCH;
ROLLBACK;
BEGIN TRAN;
INSERT t VALUES (2);
BEGIN TRY INSERT t VALUES (-5); END TRY BEGIN CATCH SELECT ERROR_NUMBER(), @@TRANCOUNT; END CATCH;
SELECT (SELECT COUNT(*) FROM t), n FROM refusals;
