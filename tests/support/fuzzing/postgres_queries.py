"""Random typed expressions and queries of PostgreSQL, over two small tables.

In a template, `{type}` is an expression of that type. Now and then one of another type, or a bare
literal, takes its place, so that the choice of overloads and the errors are tried too.
"""

import re

SETUP = """
CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad');
CREATE DOMAIN score AS int CHECK (VALUE >= 0);
CREATE TABLE t (
    id int PRIMARY KEY, i2 smallint, i int, i8 bigint, n numeric, p numeric(8, 2), f float8, r real,
    s text, v varchar(10), c char(4), b boolean, d date, tm time, ts timestamp(3), tz timestamptz,
    iv interval, u uuid, j json, jb jsonb, ia int[], sa text[], m mood, by bytea, sc score);
CREATE INDEX ON t (i, s);
CREATE INDEX ON t (m DESC NULLS FIRST) WHERE b;
INSERT INTO t VALUES
(1, 1, 7, 10000000000, 1.50, 12.34, 0.5, 1.5, 'abc', 'Abc', 'ab', true, '2024-02-29', '10:30',
 '2024-01-31 10:00:00.123', '2024-03-10 01:30+02', '1 day 02:00',
 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": 1,  "b": [1, 2]}', '{"a": 1, "b": [1, 2]}',
 '{1,2,3}', '{a,"b c"}', 'glad', '\\x0102', 3),
(2, -3, -2, 3, -0.001, 0, -2.25, 0.1, '', 'a ', 'abcd', false, '1999-12-31', '00:00:01.5',
 '1999-12-31 23:59:59', '2030-06-15 12:00+00', '-3 mons 5 days',
 '00000000-0000-4000-8000-000000000001', '[1, "x", null]', '[1, "x", null]', '{}',
 '{NULL,x}', 'sad', 'abc', 0),
(3, 0, 7, -5, 100, -7.5, 1e10, -3, 'Hello, World', '42', 'x', true, '2024-03-01', '23:59',
 '2024-02-29 00:00', '1970-01-01 00:00+00', '90 minutes',
 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '"text"', '{"a": {"b": "c"}, "k": null}',
 '{3,NULL,7}', '{abc}', 'ok', '', 10);
INSERT INTO t (id) VALUES (4);
CREATE TABLE w (id int, i bigint, s text, m mood);
INSERT INTO w VALUES (1, 7, 'abc', 'ok'), (1, 2, 'z', 'glad'), (3, NULL, '', NULL), (5, -2, NULL,
        'ok');
"""

COLUMNS = {
    "int": "t.id t.i t.i2 t.i8 t.sc",
    "int4": "t.id t.i",
    "numeric": "t.n t.p",
    "float8": "t.f t.r",
    "text": "t.s t.v t.c",
    "bool": "t.b",
    "date": "t.d",
    "time": "t.tm",
    "timestamp": "t.ts",
    "timestamptz": "t.tz",
    "interval": "t.iv",
    "uuid": "t.u",
    "json": "t.j",
    "jsonb": "t.jb",
    "ints": "t.ia",
    "texts": "t.sa",
    "mood": "t.m",
    "bytea": "t.by",
}
SQL_NAMES = {"ints": "int[]", "texts": "text[]"}
# As they are written inside quotes. `|` stands between two.
LITERALS = {
    "int": "0|1|2|3|-1|-7|10|255|32767|2147483647|-2147483648|9000000000",
    "int4": "0|1|2|3|-1|-2|5|12",
    "numeric": "0.0|1.5|-2.5|0.001|3.14159|100.00|12345678.9|0.5|1e3",
    "float8": "0|1.5|-2.5|1e-5|1e20|0.1|3",
    "text": "|a|abc|ABC|a b |Hello, World|42|1.5|t|€|a%|a_c|x,y,,z|it''s|2024-01-31",
    "bool": "true|false",
    "date": "2024-01-31|2000-02-29|1970-01-01|2030-12-31",
    "time": "00:00|12:34:56.789|23:59:59",
    "timestamp": "2024-01-31 10:20:30|2000-02-29 00:00|2024-12-31 23:59:59.999999",
    "timestamptz": "2024-01-31 10:20:30+05:30|2024-07-01 00:00Z|1999-12-31T23:59:59.5-08",
    "interval": "1 day|30 seconds|1 mon|-2 hours|1 year 2 mons 3 days 04:05:06|0|1.5 weeks|PT5M",
    "uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF",
    "json": '{"a": 1, "a":2}|[1,  2.50]|null|"x"|{"b": {"c": [true]}}',
    "jsonb": '{"a": 1}|{"b": [1, 2], "a": "x"}|[1, 2]|null|1.50|"a"|{}|[]|true',
    "ints": "{}|{1}|{3,1,2}|{7,NULL}",
    "texts": '{}|{a}|{a,b}|{b,0}|{"x y",NULL,""}',
    "mood": "sad|ok|glad",
    "bytea": "|abc|\\x00ff",
}
WORDS = {
    "compare": "= <> < <= > >=",
    "unit": "year month day hour minute second week quarter milliseconds",
    "field": "year month day hour minute second epoch dow doy week",
    "key": "'a' 'b' 'k' 0 1 -1",
    "direction": "ASC DESC ASC,NULLS,FIRST DESC,NULLS,LAST",
    "join": "JOIN LEFT,JOIN RIGHT,JOIN FULL,JOIN",
    "set": "UNION UNION,ALL INTERSECT EXCEPT",
    "regex": "'^a' 'b+' '[0-9]+' '(l)(o)' '\\s' 'c$'",
    "cast": "smallint int bigint numeric numeric(5,1) real float8 text varchar(3) char(3) boolean "
    "date timestamp timestamp(0) timestamptz time interval json jsonb uuid score mood text[]",
}
# `T` is the type wanted, and `S` any one type.
OF_ANY_TYPE = """
coalesce({T}, {T}); CASE WHEN {bool} THEN {T} ELSE {T} END; CASE {S} WHEN {S} THEN {T} END;
nullif({T}, {T}); greatest({T}, {T}); least({T}, {T}, {T}); (SELECT {T}); {T}::text::NAME
"""
TEMPLATES = {
    "int": """{int} + {int}; {int} - {int}; {int} * {int}; {int} / {int}; {int} % {int}; - {int};
        abs({int}); {int} & {int}; {int} | {int}; {int} # {int}; {int} << {int4}; {numeric}::bigint;
        {float8}::int; {int4}; {int4}; mod({int}, {int}); {int}::smallint; {jsonb}::int""",
    "int4": """length({text}); strpos({text}, {text}); {date} - {date}; cardinality({texts});
        array_length({ints}, 1); ({ints})[{int4}]; array_position({texts}, {text}); {bool}::int;
        jsonb_array_length({jsonb}); position({text} IN {text}); octet_length({bytea});
        {int4} + {int4}; ascii({text}); num_nulls({S}, {S})""",
    "numeric": """{numeric} + {int}; {numeric} - {numeric}; {numeric} * {numeric};
        {numeric} / {numeric}; {int} / {numeric}; {numeric} % {numeric}; round({numeric});
        round({numeric}, {int4}); trunc({numeric}, {int4}); ceil({numeric}); floor({numeric});
        abs({numeric}); sign({numeric}); sqrt({numeric}); {float8}::numeric;
        {numeric}::numeric(6,2);
        extract(<field> FROM {timestamptz}); extract(<field> FROM {interval});
        extract(<field> FROM {date}); ln({numeric})""",
    "float8": """{float8} + {float8}; {float8} * {int}; {float8} / {numeric}; {int} ^ {int4};
        power({float8}, {int4}); round({float8}); floor({float8}); sqrt({int}); {numeric}::real;
        date_part('<field>', {timestamp}); {int}::float8; ceil({int}); exp({int4}); - {float8}""",
    "text": """{text} || {text}; {text} || {S}; upper({text}); lower({text}); {S}::text;
        substr({text}, {int4}, {int4}); substring({text} FROM {int4}); left({text}, {int4});
        right({text}, {int4}); trim({text}); trim(LEADING {text} FROM {text}); initcap({text});
        replace({text}, {text}, {text}); lpad({text}, {int4}, {text}); split_part({text}, ',',
        {int4});
        concat({S}, {text}); concat_ws({text}, {S}, {int}); format('%s %L %I', {S}, {S}, {text});
        md5({text}); quote_literal({S}); quote_ident({text}); {jsonb} ->> <key>; {json} ->> <key>;
        {jsonb} #>> {texts}; jsonb_typeof({jsonb}); array_to_string({ints}, {text});
        regexp_replace({text}, <regex>, 'X', 'g'); substring({text} FROM <regex>); reverse({text});
        encode({bytea}, 'hex'); encode({bytea}, 'base64'); {text}::varchar(2); {text}::char(5);
        to_char({timestamptz}, 'YYYY-MM-DD"T"HH24:MI:SS.MS'); ({texts})[{int4}];
        pg_typeof({S})::text; ROW({S}, {text})::text""",
    "bool": """{S} <compare> {S}; {S} <compare> {S}; {int} <compare> {numeric}; {float8} <compare>
        {int};
        {date} <compare> {timestamptz}; {bool} AND {bool}; {bool} OR {bool}; NOT {bool};
        {S} IS NULL; {S} IS NOT NULL; {bool} IS NOT TRUE; {S} IS DISTINCT FROM {S};
        {S} BETWEEN {S} AND {S}; {S} IN ({S}, {S}); {S} NOT IN ({S}, {S}, {S}); {int} = ANY
        ({ints});
        {text} <> ALL ({texts}); {text} LIKE {text}; {text} ILIKE {text}; {text} ~ <regex>;
        {jsonb} @> {jsonb}; {jsonb} ? {text}; {jsonb} ?| {texts}; {ints} @> {ints}; {texts} &&
        {texts};
        ({int}, {text}) <compare> ({int}, {text}); starts_with({text}, {text});
        {int} IN (SELECT w.i FROM w); EXISTS (SELECT FROM w WHERE w.i <compare> {int});
        {mood} <compare> ALL (SELECT w.m FROM w)""",
    "date": "{date} + {int4}; {date} - {int4}; {timestamp}::date; make_date(2024, {int4}, {int4})",
    "time": "{time} + {interval}; {timestamp}::time; {time}::time(0)",
    "timestamp": """{timestamp} + {interval}; {date} + {interval}; {date} + {time};
        date_trunc('<unit>', {timestamp}); {timestamptz} AT TIME ZONE 'Asia/Tokyo';
        {timestamp}::timestamp(2); {timestamp} - {interval}""",
    "timestamptz": """{timestamptz} + {interval}; {timestamptz} - {interval}; to_timestamp({int});
        date_trunc('<unit>', {timestamptz}); {timestamp} AT TIME ZONE 'America/New_York';
        {date}::timestamptz""",
    "interval": """{interval} + {interval}; {interval} * {int4}; {float8} * {interval};
        {interval} / {numeric}; - {interval}; {timestamptz} - {timestamptz}; {time} - {time};
        age({timestamp}, {timestamp}); make_interval(days => {int4}, secs => {float8});
        ({int4} || ' seconds')::interval; justify_interval({interval});
        date_trunc('<unit>', {interval})""",
    "uuid": "md5({text})::uuid",
    "json": """to_json({S}); json_build_object({text}, {S}); json_build_array({S}, {int});
        {json} -> <key>; row_to_json(ROW({S}, {text})); {jsonb}::json; json_strip_nulls({json})""",
    "jsonb": """to_jsonb({S}); jsonb_build_object('k', {S}, {text}, {int}); {jsonb} -> <key>;
        {jsonb} || {jsonb}; {jsonb} - <key>; jsonb_set({jsonb}, {texts}, {jsonb}); {json}::jsonb;
        {jsonb} #> {texts}; {jsonb} #- {texts}; jsonb_strip_nulls({jsonb})""",
    "ints": """ARRAY[{int4}, {int4}]; {ints} || {ints}; {ints} || {int4}; array_remove({ints},
        {int4});
        ({ints})[{int4}:{int4}]; ARRAY(SELECT w.id FROM w ORDER BY 1); array_prepend({int4},
        {ints})""",
    "texts": """ARRAY[{text}, {text}]; string_to_array({text}, {text}); array_append({texts},
        {text});
        {ints}::text[]; regexp_match({text}, <regex>); regexp_split_to_array({text}, <regex>)""",
    "mood": "{text}::mood",
    "bytea": "{bytea} || {bytea}; convert_to({text}, 'UTF8'); sha256({bytea})",
}
AGGREGATES = """count(*); count({S}); count(DISTINCT {S}); sum({int}); sum({numeric}); avg({int});
    avg({numeric}); avg({interval}); min({S}); max({S}); bool_and({bool}); sum({interval});
    string_agg({text}, ',' ORDER BY t.id DESC); array_agg({S} ORDER BY t.id); array_agg(DISTINCT
        t.i);
    jsonb_agg({S} ORDER BY t.id); json_agg({S} ORDER BY t.id); count(*) FILTER (WHERE {bool});
    max({int}) FILTER (WHERE {bool}); jsonb_object_agg(t.id, {S})"""
WINDOWS = """row_number(); rank(); lag({S}); lead({int}, 1, 0); sum({int}); count(*) FILTER (WHERE
        {bool});
    first_value({S}); avg({numeric})"""
QUERIES = """
SELECT {T} FROM t WHERE {bool};
SELECT t.id FROM t ORDER BY {T} <direction>, t.id LIMIT {small} OFFSET 1;
SELECT {aggregate}, {aggregate} FROM t WHERE {bool};
SELECT t.b, {aggregate} FROM t GROUP BY 1 HAVING count(*) > {small} - 2;
SELECT t.id, t.s, {aggregate} FROM t JOIN w ON w.id = t.id GROUP BY t.id;
SELECT t.id, {window} OVER (PARTITION BY t.b ORDER BY t.id <direction>) FROM t;
SELECT DISTINCT ON (t.i) t.i, t.id, {T} FROM t ORDER BY t.i <direction>, t.id <direction>;
SELECT DISTINCT ON (t.b) t.id FROM t ORDER BY t.b, {T} <direction>, t.id;
SELECT count(*) FROM (SELECT DISTINCT {T} FROM t) x;
SELECT id, i, {T} FROM t <join> w USING (id, i);
SELECT * FROM (SELECT t.id, {T} AS x FROM t) a NATURAL <join> w;
SELECT t.id, w.s FROM t LEFT JOIN w ON w.i <compare> {int} WHERE {bool};
SELECT t.id, x.* FROM t LEFT JOIN LATERAL (SELECT w.i, {T} FROM w WHERE w.id = t.id ORDER BY 1
        LIMIT 1) x ON true;
SELECT t.id, x, k FROM t, unnest({ints}) WITH ORDINALITY AS u (x, k);
SELECT t.id, e.* FROM t CROSS JOIN LATERAL jsonb_each_text({jsonb}) e;
SELECT t.id, unnest({texts}) FROM t;
SELECT count(*), count(x) FROM (SELECT {T} FROM t <set> SELECT {T} FROM t) u (x);
SELECT {T} FROM t UNION ALL SELECT {T} FROM t;
WITH c AS MATERIALIZED (SELECT t.id, {T} AS x FROM t) SELECT a.x, b.x FROM c a JOIN c b ON a.id =
        b.id + 1;
WITH RECURSIVE r (k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM r WHERE k < {small}) SELECT k, {T}
        FROM r, t;
SELECT x.* FROM t, LATERAL (VALUES ({T}), ({T})) x;
SELECT t.id, (SELECT max(w.s) FROM w WHERE w.id = t.id AND {bool}) AS top FROM t
"""
_HOLE = re.compile(r"\{(\w+)\}|<(\w+)>")


def _listed(templates):
    return [" ".join(each.split()) for each in templates.split(";")]


class Generator:
    def __init__(self, random):
        self._random = random
        self._has_table = self._has_misfit = False

    def statement(self):
        self._has_table = self._random.random() < 0.7
        self._has_misfit = False  # of two mistakes, each server may find another first
        if not self._has_table:
            return self._filled("SELECT {T}", self._any_type(), 3)
        if self._random.random() < 0.45:
            return self._filled("SELECT {T} FROM t", self._any_type(), 3)
        return self._filled(self._random.choice(_listed(QUERIES)), self._any_type(), 2)

    def _any_type(self):
        return self._random.choice([*TEMPLATES, "int", "text", "bool", "numeric"])

    def _filled(self, template, wanted, depth):
        chosen = {"T": wanted, "S": self._any_type()}

        def fill(hole):
            if hole[2]:
                word = self._random.choice(WORDS[hole[2]].split())
                return word if hole[2] == "cast" else word.replace(",", " ")
            if hole[1] == "small":
                return str(self._random.randint(1, 4))
            if lists := {"aggregate": AGGREGATES, "window": WINDOWS}.get(hole[1]):
                return self._filled(self._random.choice(_listed(lists)), wanted, depth)
            return self._expression(chosen.get(hole[1], hole[1]), depth)

        return _HOLE.sub(fill, template.replace("NAME", SQL_NAMES.get(wanted, wanted)))

    def _expression(self, wanted, depth):
        chance = self._random.random()
        if chance < 0.03:
            chance += self._has_misfit * 0.03
            self._has_misfit = True
        if chance < 0.015:
            wanted = self._any_type()
        if depth == 0 or self._random.random() < 0.3:
            return self._leaf(wanted)
        template = self._random.choice(_listed(OF_ANY_TYPE if chance > 0.85 else TEMPLATES[wanted]))
        if 0.015 <= chance < 0.03:
            template = "{T}::<cast>"
        return f"({self._filled(template, wanted, depth - 1)})"

    def _leaf(self, wanted):
        chance = self._random.random()
        if self._has_table and chance < 0.55:
            return self._random.choice(COLUMNS[wanted].split())
        name = SQL_NAMES.get(wanted, wanted)
        if chance > 0.96:
            return "NULL" if chance > 0.985 else f"NULL::{name}"
        text = self._random.choice(LITERALS[wanted].split("|"))
        if self._random.random() < (0.6 if wanted == "text" else 0.06):
            return f"'{text}'"
        is_bare = wanted in ("int", "int4", "numeric", "bool")
        return (f"({text})" if text[0] == "-" else text) if is_bare else f"'{text}'::{name}"
