-- refused: neither found
BEGIN;
LISTEN jobs;
INSERT INTO found SELECT id FROM jobs;
COMMIT;

-- refused: neither found
LISTEN jobs;

-- refused: later job
WAITFOR DELAY '00:00:01';
INSERT INTO found SELECT id FROM jobs;
