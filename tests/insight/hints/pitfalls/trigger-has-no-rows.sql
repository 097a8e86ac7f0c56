-- flags: --summary
CREATE TABLE jobs (id int, note text);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('jobs', TG_OP);
    RETURN NULL;
END $$;
CREATE TRIGGER announcing AFTER UPDATE ON jobs FOR EACH ROW EXECUTE FUNCTION announce();
INSERT INTO jobs VALUES (1, 'x');
UPDATE jobs SET note = 'y' WHERE id = {{2=>1}};
