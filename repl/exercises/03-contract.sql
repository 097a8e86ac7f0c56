-- Write a contract
--> exercise: contract
--
-- Create the message types Question and Answer, and the contract Quiz. A
-- Question must be well-formed XML, and only the initiator may send it. An
-- Answer may have any body, and only the target may send it. Then make the
-- service Oracle accept dialogs on that contract.
--
-- It goes with:  dialogsql --lesson contracts
-- To mark it:    dialogsql --exercise contract.sql

CREATE QUEUE pupil_q;
CREATE QUEUE oracle_q;
CREATE SERVICE Pupil ON QUEUE pupil_q;
CREATE SERVICE Oracle ON QUEUE oracle_q;

--> answer

--> end of answer
GO

DECLARE @pupil uniqueidentifier, @oracle uniqueidentifier, @refusals int = 0;
BEGIN DIALOG @pupil FROM SERVICE Pupil TO SERVICE 'Oracle'
    ON CONTRACT Quiz WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @pupil MESSAGE TYPE Question ('<why/>');
RECEIVE @oracle = conversation_handle FROM oracle_q;
IF @oracle IS NULL
    THROW 50000, 'a good Question did not reach the oracle', 1;
SEND ON CONVERSATION @oracle MESSAGE TYPE Answer ('because');
IF NOT EXISTS (SELECT * FROM pupil_q WHERE message_type_name = 'Answer')
    THROW 50000, 'an Answer in plain text did not reach the pupil', 1;

BEGIN TRY SEND ON CONVERSATION @pupil MESSAGE TYPE Answer; END TRY
BEGIN CATCH SET @refusals += 1; END CATCH;
BEGIN TRY SEND ON CONVERSATION @oracle MESSAGE TYPE Question; END TRY
BEGIN CATCH SET @refusals += 1; END CATCH;
IF @refusals < 2
    THROW 50000, 'one side could send the other side''s type of message', 1;

SEND ON CONVERSATION @pupil MESSAGE TYPE Question ('<unclosed>');
IF EXISTS (SELECT * FROM oracle_q WHERE message_type_name = 'Question')
    THROW 50000, 'a Question that is not well-formed XML got through', 1;
