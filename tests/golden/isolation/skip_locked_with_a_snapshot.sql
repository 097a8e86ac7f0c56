-- flags: -qAt --dialect postgres
-- SKIP LOCKED passes over a locked row, but not over one that has changed since the snapshot.
CREATE TABLE jobs (id int PRIMARY KEY, tries int);
INSERT INTO jobs VALUES (1, 0), (2, 0), (3, 0);
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT count(*) FROM jobs;
\session worker
UPDATE jobs SET tries = 1 WHERE id = 2;
BEGIN;
UPDATE jobs SET tries = 2 WHERE id <= 2;
\session main
SELECT id FROM jobs WHERE id <> 2 FOR UPDATE SKIP LOCKED;
SELECT id FROM jobs ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
ROLLBACK;
\session worker
COMMIT;
