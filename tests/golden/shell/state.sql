-- flags: -q
-- \state shows all that is in motion, and a queue in the order that RECEIVE would give.
\state
CREATE QUEUE q;
CREATE QUEUE idle_q;
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 1);
DECLARE @a uniqueidentifier, @b uniqueidentifier;
BEGIN DIALOG @a FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
BEGIN DIALOG @b FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @a ('a1');
SEND ON CONVERSATION @b ('b1');
SEND ON CONVERSATION @a ('a2');
SEND ON CONVERSATION @b ('b2');
SEND ON CONVERSATION @a ('a3');
BEGIN CONVERSATION TIMER (@b) TIMEOUT = 90;
\session ear
LISTEN news;
BEGIN;
\session main
NOTIFY news, 'first';
BEGIN TRAN;
RECEIVE TOP (1) @b = conversation_handle FROM q;
SEND ON CONVERSATION @b ('reply');
NOTIFY news, 'second';
UPDATE t SET n = 2;
\session writer
DELETE t;
\state
\session main
ROLLBACK;
