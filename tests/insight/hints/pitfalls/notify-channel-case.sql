LISTEN Jobs;
BEGIN;
SELECT pg_notify('{{Jobs=>jobs}}', '1');
COMMIT;
