-- With 'nested triggers' 0, an AFTER trigger's changes fire no other, once RECONFIGURE has run.
CREATE TABLE a (n int);
CREATE TABLE b (n int);
GO
CREATE TRIGGER on_a ON a AFTER INSERT AS PRINT 'a'; INSERT b VALUES (1);
GO
CREATE TRIGGER on_b ON b AFTER INSERT AS PRINT 'b';
GO
EXEC sp_configure 'nested triggers', 0;
INSERT a VALUES (1);
RECONFIGURE;
INSERT a VALUES (2);
