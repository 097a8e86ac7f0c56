-- flags: --summary
BEGIN;
NOTIFY jobs, '1';
NOTIFY jobs, '{{1=>2}}';
COMMIT;
