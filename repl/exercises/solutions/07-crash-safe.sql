CREATE PROCEDURE book_sale AS
    DECLARE @amount int;
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @amount = message_body FROM sales_q;
    IF @amount IS NOT NULL
        INSERT INTO sales VALUES (@amount);
    COMMIT;
