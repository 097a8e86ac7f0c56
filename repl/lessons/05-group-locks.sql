-- Group locks: two readers, one state table, and no lost update
--
-- Every dialog is in a conversation group, by default one of its own.
-- RECEIVE locks the group that it reads from, until its transaction ends.
CREATE QUEUE till_q;
CREATE QUEUE totals_q;
CREATE SERVICE Till ON QUEUE till_q;
CREATE SERVICE Totals ON QUEUE totals_q ([DEFAULT]);

-- Keep state under the group's id. Whoever holds the group's lock is then
-- the only one who uses that row.
CREATE TABLE totals (group_id uniqueidentifier PRIMARY KEY, total int);
GO

-- This reads a total and later writes it, which is safe only under a
-- lock. So the transaction begins before the RECEIVE. Without one, the
-- RECEIVE would commit by itself, and let go of the group at once.
CREATE PROCEDURE add_next @patience int = 0 AS
    DECLARE @group uniqueidentifier, @amount int, @total int;
    BEGIN TRANSACTION;
    WAITFOR (
        RECEIVE TOP (1) @group = conversation_group_id,
                        @amount = message_body FROM totals_q
    ), TIMEOUT @patience;
    SELECT @total = total FROM totals WHERE group_id = @group;
    IF @total IS NOT NULL
        UPDATE totals SET total = @total + @amount
        WHERE group_id = @group;
    ELSE IF @amount IS NOT NULL
        INSERT INTO totals VALUES (@group, @amount);
    COMMIT;
    IF @amount IS NULL PRINT 'nothing for me';
    ELSE PRINT CONCAT('added ', @amount);
GO

-- There are two baskets, so two dialogs, and two groups on each side. The
-- first basket has the amounts 1 and 10, and the second has 100.
DECLARE @first uniqueidentifier, @second uniqueidentifier;
BEGIN DIALOG @first FROM SERVICE Till TO SERVICE 'Totals'
    WITH ENCRYPTION = OFF;
BEGIN DIALOG @second FROM SERVICE Till TO SERVICE 'Totals'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @first (1);
SEND ON CONVERSATION @first (10);
SEND ON CONVERSATION @second (100);

-- Reader a takes the 1. We open a transaction around its call, so that it
-- keeps the lock while we watch. The procedure's own COMMIT then does
-- nothing until ours.
\session a
BEGIN TRANSACTION;
EXEC add_next;

-- Reader b looks at the queue. The 10 is next, but a holds its group.
\session b
\peek totals_q

-- So b does not get the 10, and does not wait for it. It skips to the
-- 100.
EXEC add_next;

-- Now the queue looks empty to b, although the 10 is still there.
EXEC add_next;

-- This time b is ready to wait for 5000 milliseconds. Its session blocks.
EXEC add_next @patience = 5000;

-- Back in a, the commit releases the lock. Then b wakes, takes the 10,
-- and sees the total that a wrote.
\session a
COMMIT;

-- The baskets were handled side by side, and each one in order.
\session main
SELECT total FROM totals ORDER BY total;
\diagram
