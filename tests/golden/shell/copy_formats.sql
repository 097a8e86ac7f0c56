-- flags: -At -P null=NULL
-- The expected output is that of psql and PostgreSQL 15.
CREATE TABLE t (id int, note text, done boolean, data bytea);
\copy t FROM stdin WITH (FORMAT csv, HEADER true)
id,note,done,data
1,plain,t,\x00ff
2,"a, ""b""
GO
c",false,
3,"",,
4,,,
5, :x $(y) '); DROP TABLE t; --,,
6,mid"dle, "end,,
\.
\copy t (note, id) from stdin
tab\there\\ \303\251	7
\N	8
\.
\copy t(id,note) from stdin delimiter as ';' null 'none' csv quote '''' escape '!'
9;'it!'s'
10;none
11;'none'
\.
\copy t from stdin csv
\.
SELECT id, note, length(note) FROM t ORDER BY id;
\copy t to stdout csv header
\copy t (id, note) to stdout
\copy (SELECT id, note FROM t WHERE id > 8 ORDER BY id) TO stdout (FORMAT csv, DELIMITER E'\t', NULL 'none')
