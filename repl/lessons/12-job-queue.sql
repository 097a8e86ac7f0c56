-- A job queue with NOTIFY: the table holds the work, and NOTIFY wakes
--
-- A notification is lost if nobody listens. So a job is a row, and the
-- notification only says that it is worth looking.
CREATE TABLE jobs (
    id serial PRIMARY KEY, task text, is_done boolean DEFAULT false);

-- This job comes before any worker is there. Nobody hears of it.
INSERT INTO jobs (task) VALUES ('sweep');
NOTIFY jobs;

-- So a worker listens first, and then looks. The other way round, a job
-- that came between the two would be neither seen nor heard of.
\session a
LISTEN jobs;
SELECT task FROM jobs WHERE NOT is_done ORDER BY id;
\session b
LISTEN jobs;

-- The row and its notification commit together. Both workers hear it,
-- since a notification goes to every listener.
\session main
BEGIN;
INSERT INTO jobs (task) VALUES ('dust');
NOTIFY jobs;
COMMIT;

-- Worker a claims a job. FOR UPDATE locks the row until its transaction
-- ends. If the worker dies, the job is simply there again.
\session a
BEGIN;
UPDATE jobs SET is_done = true
WHERE id = (SELECT id FROM jobs WHERE NOT is_done
            ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING task;

-- Worker b runs the same statement. SKIP LOCKED makes it pass over the
-- row that a holds. Without that, b would wait for a.
\session b
BEGIN;
UPDATE jobs SET is_done = true
WHERE id = (SELECT id FROM jobs WHERE NOT is_done
            ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING task;
COMMIT;
\session a
COMMIT;

-- Each job was done once. A real worker goes on until it finds no row,
-- because several notifications may have merged into one.
\session main
SELECT task, is_done FROM jobs ORDER BY id;
\diagram
