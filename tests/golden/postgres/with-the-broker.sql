-- flags: -qAt --dialect postgres
-- Broker statements are T-SQL, and share a transaction with PostgreSQL's.
CREATE QUEUE inbox;
CREATE SERVICE worker ON QUEUE inbox ([DEFAULT]);
CREATE TABLE jobs (id serial, tags text[]);
LISTEN jobs;
BEGIN;
INSERT INTO jobs (tags) VALUES ('{a}');
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE worker TO SERVICE 'worker' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('hello');
NOTIFY jobs;
COMMIT;
SELECT count(*), 2 ^ 3 FROM inbox;
RECEIVE CAST(message_body AS varchar(max)) FROM inbox;
