-- flags: -qAt --dialect postgres
-- An idle reader holds up ALTER TABLE, and a later read waits in line and then sees the new column.
CREATE TABLE jobs (id int);
INSERT INTO jobs VALUES (1);
\session idler
BEGIN;
SELECT count(*) FROM jobs;
\session migration
CREATE INDEX by_id ON jobs (id);
\echo the index did not wait
ALTER TABLE jobs ADD COLUMN tries int DEFAULT 7;
\session worker
SELECT * FROM jobs;
\session main
SELECT mode, granted FROM pg_locks WHERE locktype = 'relation' ORDER BY pid;
\session idler
SELECT 'the holder reads again', * FROM jobs;
COMMIT;
