-- What the programs in this folder expect to find.
CREATE DATABASE shop;
GO
USE shop;
CREATE QUEUE Outbox;
CREATE SERVICE Sender ON QUEUE Outbox;
CREATE QUEUE Inbox;
CREATE SERVICE Reader ON QUEUE Inbox ([DEFAULT]);
CREATE TABLE prices (id int PRIMARY KEY, price money);
CREATE TYPE numbers AS TABLE (n int);
GO
CREATE PROCEDURE complain AS
    RAISERROR('no', 16, 3);
GO
CREATE PROCEDURE total @rows numbers READONLY, @sum int OUTPUT AS
    SELECT @sum = SUM(n) FROM @rows;
    RETURN 7;
