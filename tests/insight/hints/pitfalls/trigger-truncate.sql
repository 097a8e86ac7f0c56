CREATE TABLE jobs (id int, note text);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('jobs', TG_OP);
    RETURN NULL;
END $$;
CREATE TRIGGER announcing AFTER DELETE{{=> OR TRUNCATE}} ON jobs FOR EACH STATEMENT EXECUTE FUNCTION announce();
INSERT INTO jobs VALUES (1, 'x');
TRUNCATE jobs;
