-- flags: -qAt --notify-queue-pages 4
-- From half full a commit is warned. When the queue is full it fails, and undoes its whole transaction.
CREATE TABLE work (id int);
\session stuck
LISTEN other_channel;
BEGIN;
\session main
SELECT pg_notify('c', repeat('a', 7900));
SELECT pg_notify('c', repeat('b', 7900));
SELECT pg_notify('c', repeat('c', 7900));
SELECT pg_notification_queue_usage();
SELECT pg_notify('c', repeat('d', 7900));
BEGIN;
INSERT INTO work VALUES (1);
SELECT pg_notify('c', repeat('e', 7900));
COMMIT;
\echo :SQLSTATE
SELECT count(*), @@TRANCOUNT FROM work;
\session stuck
COMMIT;
SELECT pg_notification_queue_usage();
