-- flags: -q --dialect postgres
CREATE TABLE jobs (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n serial, tag text DEFAULT 'a');
CREATE INDEX waiting ON jobs (n, lower(tag)) WHERE n > 1;
\d jobs
