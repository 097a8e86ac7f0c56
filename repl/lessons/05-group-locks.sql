-- Group locks: two readers, one state table, and no lost update
--
-- Each dialog is in a conversation group. RECEIVE locks that group until its transaction ends.
CREATE QUEUE till_q;
CREATE QUEUE totals_q;
CREATE SERVICE Till ON QUEUE till_q;
CREATE SERVICE Totals ON QUEUE totals_q ([DEFAULT]);

-- Keep state under the group's id, and the group's lock protects that row as well.
CREATE TABLE totals (group_id uniqueidentifier PRIMARY KEY, total int);
GO

-- This reads a total and later writes it. With tables alone, two readers could lose an update.
CREATE PROCEDURE add_next AS
BEGIN
    DECLARE @group uniqueidentifier, @amount int, @total int;
    RECEIVE TOP (1) @group = conversation_group_id, @amount = message_body FROM totals_q;
    IF @@ROWCOUNT = 0
    BEGIN
        PRINT 'nothing for me';
        RETURN;
    END;
    SELECT @total = total FROM totals WHERE group_id = @group;
    IF @total IS NULL
        INSERT INTO totals VALUES (@group, @amount);
    ELSE
        UPDATE totals SET total = @total + @amount WHERE group_id = @group;
    PRINT CONCAT('added ', @amount);
END;
GO

-- Two baskets, so two dialogs and two groups. The first has 1 and 2, and the second has 100.
DECLARE @first uniqueidentifier, @second uniqueidentifier;
BEGIN DIALOG @first FROM SERVICE Till TO SERVICE 'Totals' WITH ENCRYPTION = OFF;
BEGIN DIALOG @second FROM SERVICE Till TO SERVICE 'Totals' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @first (1);
SEND ON CONVERSATION @first (2);
SEND ON CONVERSATION @second (100);

-- Reader A takes the 1, and keeps its transaction open.
\session a
BEGIN TRANSACTION;
EXEC add_next;

-- The 2 is next in the queue, but A holds its group. B does not wait: it skips to the 100.
\session b
EXEC add_next;
GO

-- Now the queue looks empty to B, though the 2 is still there.
EXEC add_next;
GO

-- B can wait for a group to come free. The session blocks, and we go back to A.
DECLARE @group uniqueidentifier;
WAITFOR (GET CONVERSATION GROUP @group FROM totals_q);
EXEC add_next;
\session a

-- A's commit releases the lock. B wakes, and sees the total that A wrote.
COMMIT;

-- Baskets were handled side by side, and each one in order.
\session main
SELECT total FROM totals ORDER BY total;
\diagram
