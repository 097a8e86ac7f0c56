-- flags: --summary
BEGIN;
LISTEN prices;
NOTIFY jobs;
{{=>COMMIT;}}
