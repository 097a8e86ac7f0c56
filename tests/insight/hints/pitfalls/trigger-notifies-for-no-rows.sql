CREATE TABLE jobs (id int, note text);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('jobs', TG_OP);
    RETURN NULL;
END $$;
CREATE TRIGGER announcing AFTER UPDATE ON jobs FOR EACH {{STATEMENT=>ROW}} EXECUTE FUNCTION announce();
UPDATE jobs SET id = 2;
