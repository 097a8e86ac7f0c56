-- DDL waits for open writers. Later writers wait for it, and then use the new definition.
CREATE TABLE t (id int PRIMARY KEY);
CREATE TABLE child (id int REFERENCES t);
BEGIN TRAN;
INSERT t VALUES (1);
\session ddl
BEGIN TRAN;
ALTER TABLE t ADD note varchar(9) NOT NULL DEFAULT 'added';
PRINT 'altered';
\session main
COMMIT;
\session late
SELECT * FROM t;
INSERT t (id) VALUES (2);
\session ddl
COMMIT;
\session main
SELECT * FROM t;
BEGIN TRAN;
INSERT child VALUES (2);
\session late
BEGIN TRY DELETE t WHERE id = 2; END TRY BEGIN CATCH PRINT ERROR_NUMBER(); END CATCH;
\session main
PRINT 'the child commits';
COMMIT;
