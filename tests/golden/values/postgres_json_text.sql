-- JSON is spelled as PostgreSQL spells it. The expected output is that of PostgreSQL 15.
SELECT json_build_object('id', 1, 'ok', true, 'none', NULL, 'price', 1.50, 'text', E'a"b\\c/\n\t\x01é');
SELECT jsonb_build_object('bb', 1, 'a', json_build_array(1, 'x', NULL), 'c', json_build_object());
SELECT json_build_array(), json_build_object(1, 2), to_json('x'::text), to_jsonb(1.50), to_json(0.1::float8);
SELECT to_json('2024-03-05 14:07:09.120'::timestamp), to_json('2024-03-05 14:07:09+02'::timestamptz);
SELECT to_json('2024-03-05'::date), to_json('6F9619FF-8B86-D011-B42D-00C04FC964FF'::uuid), to_json('\xcafe'::bytea);
SELECT '{"b":  [1e2, -0.0, 1.10], "a": "\u00e9", "a": {}}'::jsonb, '{"b":  1}'::json;
SELECT '{"a": {"b" :  [1, "x"]}}'::json -> 'a', '{"a": {"b": [1, "x"]}}'::json -> 'a' -> 'b' ->> 1;
SELECT '{"a": null}'::jsonb -> 'a', ('{"a": null}'::jsonb ->> 'a') IS NULL, '[1, 2]'::jsonb -> -1;
SELECT '{"a": 1, "b": 2}'::jsonb - 'a', '{"a": 1}'::jsonb || '{"b": 2}', '[1]'::jsonb || '2'::jsonb;
SELECT jsonb_set('{"a": [1, 2]}', '{a,0}', '"x"'), jsonb_set('{"a": [1]}', '{a,5}', '2'), jsonb_set('{}', '{b}', 'true');
SELECT jsonb_strip_nulls('{"a": null, "b": [null]}'), json_typeof('1'), jsonb_array_length('[1, 2]');
SELECT json_agg(n), jsonb_agg(n), string_agg(n::text, '+') FROM (VALUES (1), (NULL), (2)) AS t(n);
SELECT row_to_json(t), to_jsonb(t), t::text FROM (SELECT 1 AS zz, 'a b' AS y, NULL::int AS x, true AS w) AS t;
