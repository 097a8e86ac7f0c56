-- A session's advisory lock outlasts a rollback and counts. A transaction's ends with it.
BEGIN;
SELECT pg_try_advisory_lock(1), pg_try_advisory_lock(1), pg_try_advisory_xact_lock(2);
ROLLBACK;
SELECT pg_advisory_unlock(1);
\session other
SELECT pg_try_advisory_lock(1), pg_try_advisory_lock(2), pg_try_advisory_lock_shared(3);
\session main
SELECT pg_try_advisory_lock_shared(3), pg_try_advisory_lock(3);
