-- PostgreSQL's operators, casts and functions. The expected output is that of PostgreSQL 15.
SELECT 'n' || 1, 'is ' || true, ('a' || NULL) IS NULL, 'yes'::boolean, 1.50 || '';
SELECT 'a'::text = 'A', 'a'::text = 'a ', 'a_c'::text LIKE 'a\_c', 'A'::text LIKE 'a';
SELECT repeat('ab', 2), repeat('ab', -1), length('é  '), octet_length('é'), md5('é');
SELECT format('%s %s %I %I %I %L %L %%', true, NULL, 'plain', 'Mixed', 'user', 'it''s', NULL);
SELECT format('%2$s|%1$5s|%1$-5s|', 'a', 'b'), quote_ident('a"b'), quote_literal(E'a\\b');
SELECT lpad('7', 3, '0'), rpad('abc', 2), lpad('a', 6, 'xy'), split_part('a,b,c', ',', -1), strpos('abc', 'c');
SELECT 1::numeric / 3, 10::numeric / 4, 100000::numeric / 3, 1.50::numeric * 2, round(2.5);
SELECT 0.1::float8 + 0.2::float8, 1e15::float8, 123456789012345::float8, 0.00001::float8, 0.1::real;
SELECT '2024-03-05 14:07:09.120'::timestamp, '2024-03-05 23:00-02'::timestamptz;
SELECT '2024-03-05'::timestamp + '36 hours'::interval, '2024-03-05'::timestamp - '2024-03-03 12:00'::timestamp;
SELECT date_trunc('week', '2024-03-03 10:00'::timestamp), date_part('epoch', '1970-01-02'::timestamp), to_timestamp(60);
SELECT encode('ab'::bytea, 'hex'), decode('YWI=', 'base64'), '6F9619FF-8B86-D011-B42D-00C04FC964FF'::uuid;
SELECT to_char('2024-03-05 14:07:09.12'::timestamp, 'YYYYMMDD"T"hh24:MI:SS.MS, Dy DD Mon HH12 AM');
