-- refused: never booked
CREATE PROCEDURE book_sale AS
    DECLARE @amount int;
    RECEIVE TOP (1) @amount = message_body FROM sales_q;
    BEGIN TRANSACTION;
    IF @amount IS NOT NULL
        INSERT INTO sales VALUES (@amount);
    COMMIT;

-- refused: booked twice
CREATE PROCEDURE book_sale AS
    DECLARE @amount int;
    SELECT TOP (1) @amount = message_body FROM sales_q;
    IF @amount IS NOT NULL
        INSERT INTO sales VALUES (@amount);
    RECEIVE TOP (1) @amount = message_body FROM sales_q;
