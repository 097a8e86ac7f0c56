-- A T-SQL trigger and a PL/pgSQL one share a table, and CATCH takes what RAISE throws.
CREATE TABLE jobs (id serial, name text);
CREATE FUNCTION announce() RETURNS trigger AS $$
BEGIN
    IF NEW.name = '' THEN RAISE 'a job needs a name'; END IF;
    PERFORM pg_notify('jobs', NEW.name);
    RETURN NULL;
END $$ LANGUAGE plpgsql;
CREATE TRIGGER announce AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION announce();
GO
CREATE TRIGGER counted ON jobs AFTER INSERT AS PRINT CONCAT(@@ROWCOUNT, ' added');
GO
\session worker
LISTEN jobs;
\session main
INSERT INTO jobs (name) VALUES ('a'), ('b');
BEGIN TRY
    INSERT INTO jobs (name) VALUES ('c'), ('');
END TRY
BEGIN CATCH
    PRINT ERROR_MESSAGE();
END CATCH
SELECT COUNT(*) FROM jobs;
