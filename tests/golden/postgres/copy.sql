-- flags: -qAt --dialect postgres
-- COPY reads the rows that follow it, fires triggers, and is all or nothing.
CREATE TABLE jobs (id int PRIMARY KEY, note text, tags text[] DEFAULT '{}');
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM pg_notify('jobs', NEW.id::text); RETURN NULL; END $$;
CREATE TRIGGER tell AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION tell();
LISTEN jobs;
COPY jobs FROM stdin;
1	it's a\ttab; [	{a,"b c"}
2	\N	\N
\.
COPY jobs (id, note) FROM stdin WITH (FORMAT csv, HEADER);
id,note
3,"two
lines"
\.
COPY jobs (id) FROM stdin;
4
1
\.
COPY jobs TO stdout;
COPY (SELECT id, note FROM jobs ORDER BY id DESC) TO stdout (FORMAT csv);
