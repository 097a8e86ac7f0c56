-- Never miss a job
--> exercise: listen-first
--> explore
--
-- A worker starts up while a client adds a job. The worker must either find
-- the job in the table, or hear of it. These two statements of the worker's
-- sometimes do neither. Put that right.
--
-- It goes with:  dialogsql --lesson job-queue
-- To mark it:    dialogsql --exercise listen-first.sql

CREATE TABLE jobs (id int);
CREATE TABLE found (id int);

\session worker

--> answer
INSERT INTO found SELECT id FROM jobs;
LISTEN jobs;
--> end of answer
GO

\session client
BEGIN;
INSERT INTO jobs VALUES (7);
NOTIFY jobs;
COMMIT;

\session main
IF NOT EXISTS (SELECT * FROM found WHERE id = 7)
AND NOT EXISTS (SELECT * FROM dialogsql.events WHERE event = 'heard')
    THROW 50000, 'the worker neither found the job nor heard of it', 1;
GO
NOTIFY jobs, 'later';
GO
IF NOT EXISTS (SELECT * FROM dialogsql.events
               WHERE event = 'heard' AND body = 'later')
    THROW 50000, 'the worker would not hear of a later job', 1;
