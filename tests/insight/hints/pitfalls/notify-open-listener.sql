-- flags: --summary
LISTEN jobs;
{{BEGIN;=>}}
\session other
NOTIFY jobs;
