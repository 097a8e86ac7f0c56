-- A job queue in a table. NOTIFY only says "look now", so a worker that was away misses nothing.
-- Watch it:  dialogsql -q scripts/jobs.sql -c '\diagram'

CREATE TABLE jobs (id int IDENTITY PRIMARY KEY, task varchar(40));

-- Nobody is listening yet. The notification is lost, and the row is not.
BEGIN;
INSERT INTO jobs (task) VALUES ('resize photo 1');
NOTIFY jobs;
COMMIT;

-- A worker listens first and reads second. The other way round, a job could slip in between.
\session worker
LISTEN jobs;
DELETE FROM jobs OUTPUT deleted.id, deleted.task;

-- The notification comes with the commit, so the rows are there when the worker looks.
\session main
BEGIN;
INSERT INTO jobs (task) VALUES ('resize photo 2'), ('send invoice 7');
NOTIFY jobs;
COMMIT;

\session worker
DELETE FROM jobs OUTPUT deleted.id, deleted.task;
