-- flags: -q
-- Every kind of object can be listed and described.
CREATE MESSAGE TYPE [//shop/Order] VALIDATION = WELL_FORMED_XML;
CREATE CONTRACT Ordering ([//shop/Order] SENT BY INITIATOR, [DEFAULT] SENT BY ANY);
CREATE QUEUE Inbox;
CREATE SERVICE Desk ON QUEUE Inbox (Ordering);
CREATE ROUTE Away WITH SERVICE_NAME = 'Depot', ADDRESS = 'TCP://depot.example:4022';
CREATE BROKER PRIORITY Rush FOR CONVERSATION SET (CONTRACT_NAME = Ordering, PRIORITY_LEVEL = 9);
CREATE TABLE parts (
    id int IDENTITY PRIMARY KEY,
    name varchar(20) NOT NULL DEFAULT 'bolt' CHECK (name <> ''),
    part_of int REFERENCES parts
);
CREATE SEQUENCE tickets AS int START WITH 5;
CREATE SYNONYM bits FOR parts;
CREATE TYPE code FROM char(3);
GO
CREATE VIEW names AS SELECT name FROM parts
GO
CREATE TRIGGER watch ON parts AFTER INSERT AS NOTIFY parts
GO
DECLARE @h uniqueidentifier;
DECLARE @log TABLE (n int);
BEGIN DIALOG @h FROM SERVICE Desk TO SERVICE 'Desk' ON CONTRACT Ordering WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h MESSAGE TYPE [//shop/Order] (N'<order>é</order>');
SEND ON CONVERSATION @h (0x0102);
BEGIN CONVERSATION TIMER (@h) TIMEOUT = 60;
LISTEN parts;
\l
\d
\dt p*
\dv
\df
\d *
\d sys.routes
\queues
\services
\contracts
\messagetypes
\dialogs
\peek inbox
\peek [Inbox] 1
\timers
\listeners
\variables
