-- flags: --summary
\session worker
LISTEN jobs;
\session main
{{\session close worker=>}}
NOTIFY jobs, '1';
NOTIFY jobs, '2';
