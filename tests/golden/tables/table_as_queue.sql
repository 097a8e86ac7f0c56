-- With UPDLOCK and READPAST, workers each take a different row and never wait.
CREATE TABLE jobs (id int PRIMARY KEY);
INSERT jobs VALUES (1), (2), (3);
BEGIN TRAN;
SELECT TOP (1) id FROM jobs WITH (UPDLOCK, READPAST) ORDER BY id;
\session b
BEGIN TRAN;
WITH oldest AS (SELECT TOP (1) id FROM jobs WITH (READPAST) ORDER BY id)
DELETE oldest OUTPUT deleted.id;
\session c
DELETE TOP (1) FROM jobs WITH (READPAST) OUTPUT deleted.id;
SELECT 'waited for', id FROM jobs WITH (XLOCK) WHERE id = 1;
\session main
PRINT 'letting go';
ROLLBACK;
