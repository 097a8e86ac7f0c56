-- flags: -qAt --dialect postgres
-- Find who holds up a worker, and end that session.
CREATE TABLE jobs (id int PRIMARY KEY, state text);
INSERT INTO jobs VALUES (1, 'new');
\session stuck
BEGIN;
UPDATE jobs SET state = 'stuck';
\session worker
UPDATE jobs SET state = 'done' RETURNING *;
\session main
SELECT pid, state, wait_event_type, pg_blocking_pids(pid) FROM pg_stat_activity ORDER BY pid;
SELECT pid, granted FROM pg_locks WHERE NOT granted;
SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE state = 'idle in transaction';
