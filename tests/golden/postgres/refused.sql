-- flags: -qAt --dialect postgres -v VERBOSITY=terse
-- What is valid in PostgreSQL, and is not here, is refused by name.
CREATE TABLE t (id int PRIMARY KEY, at timestamp(3) DEFAULT CURRENT_TIMESTAMP(3));
CREATE TABLE parts (id int) PARTITION BY LIST (id);
CREATE TABLE words (body tsvector);
SELECT to_tsquery('a');
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON t USING (true);
CREATE EXTENSION hstore;
CREATE MATERIALIZED VIEW m AS SELECT 1;
SELECT * FROM pg_statistic;
SELECT relrewrite FROM pg_class;
SELECT ctid FROM t;
SELECT ARRAY[[1], [2]];
SELECT sum(id) OVER w FROM t WINDOW w AS ();
MERGE INTO t USING t AS s ON true WHEN MATCHED THEN DELETE;
DO $$ DECLARE c CURSOR FOR SELECT 1; BEGIN FOR r IN c LOOP END LOOP; END $$;
SET TIME ZONE 'Europe/Oslo';
SELECT top.id AS top, date '2030-01-31' + 1 FROM (VALUES (1)) AS top (id);
SELECT B'1' || B'0';
UPDATE t SET at.a.b = 1;
