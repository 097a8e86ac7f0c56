CREATE TABLE jobs (id int, note text);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('jobs', TG_OP);
    RETURN NULL;
END $$;
CREATE TRIGGER announcing AFTER INSERT ON jobs FOR EACH ROW WHEN (NEW IS NOT NULL) EXECUTE FUNCTION announce();
INSERT INTO jobs VALUES (1, {{NULL=>'x'}});
