"""What SQL Server rejects and the `auto` dialect runs: an error under `tsql`, a warning if strict.

Each text holds the fault and its cure as {{fault=>cure}}, after SQL Server's number for the error.
"""

import re

import pytest
from trace_kit import run

SETUP = """CREATE TABLE t (id int PRIMARY KEY, s varchar(9), x xml, old ntext);
CREATE QUEUE q; CREATE SERVICE s ON QUEUE q ([DEFAULT]);
GO
"""
CHOICE = re.compile(r"\{\{(.*?)=>(.*?)\}\}")
TEXTS = """
102 DECLARE @h uniqueidentifier; IF 1 = 0 BEGIN PRINT 1{{=>;}} SEND ON CONVERSATION @h END
102 PRINT 1{{=>;}} RECEIVE * FROM q
319 PRINT 1{{=>;}} WITH c AS (SELECT 1 AS n) SELECT n FROM c
102 SELECT {{1::int=>CAST(1 AS int)}}
102 SELECT id FROM t ORDER BY id {{LIMIT 1=>OFFSET 0 ROWS FETCH NEXT 1 ROW ONLY}}
102 SELECT 'a' {{||=>+}} 'b'
102 SELECT {{$$a$$=>'a'}}
102 INSERT t (id) {{=>OUTPUT inserted.id}} VALUES (1) {{RETURNING id=>}}
102 RECEIVE {{body = message_body=>message_body AS body}} FROM q
102 RAISERROR ({{'a' + 'b'=>'ab'}}, 1, 1)
111 PRINT 1; {{CREATE VIEW v AS SELECT 1 AS n=>EXEC ('CREATE VIEW v AS SELECT 1 AS n')}}
10713 MERGE t USING (VALUES (1)) AS v (n) ON n = id WHEN MATCHED THEN DELETE{{=>;}}
1033 SELECT * FROM (SELECT {{=>TOP (1)}} id FROM t ORDER BY id) AS d
8155 SELECT * FROM (VALUES (1)) AS v{{=> (n)}}
195 SELECT {{now=>GETDATE}}()
2715 CREATE TABLE u (b {{boolean=>bit}})
208 SELECT COUNT(*) FROM {{pg_catalog.pg_class=>sys.objects}}
207 CREATE PROCEDURE p AS SELECT oops FROM {{t=>not_there_yet}}
207 CREATE PROCEDURE p AS IF 1 = 0 UPDATE t SET {{oops=>s}} = 1
207 CREATE FUNCTION f () RETURNS int AS BEGIN RETURN (SELECT {{oops=>id}} FROM t) END
207 CREATE TRIGGER tr ON t AFTER INSERT AS SELECT {{oops=>id}} FROM inserted
207 ALTER TABLE t ADD n int;{{=>\\nGO\\n}} SELECT n FROM t
311 CREATE TRIGGER tr ON t {{AFTER=>INSTEAD OF}} INSERT AS SELECT old FROM inserted
311 CREATE TRIGGER tr ON t AFTER DELETE AS {{=>IF EXISTS (}}SELECT * FROM deleted{{=>) RETURN}}
402 SELECT id FROM t WHERE old {{==>LIKE}} N'a'
306 SELECT id FROM t ORDER BY {{old=>CAST(old AS nvarchar(max))}}
421 SELECT {{DISTINCT=>}} old FROM t
8116 SELECT {{LEN=>DATALENGTH}}(old) FROM t
2739 DECLARE @v {{ntext=>nvarchar(max)}}
2389 SELECT x.value('{{/a/@b=>(/a/@b)[1]}}', 'int') FROM t
2389 SELECT n.c.value('{{b=>../b[1]/@c}}', 'int') FROM t CROSS APPLY x.nodes('/a') AS n (c)
2389 SELECT x.value('declare namespace p = "u"; {{//p:a[1]=>count(//p:a)}}', 'int') FROM t
2226 UPDATE t SET x.modify('insert <b/> into {{/a=>/a[1]}}')
214 EXEC sp_executesql {{=>N}}'RETURN'
1046 {{PRINT=>SELECT}} (SELECT 1)
2748 DECLARE @d {{date=>int}}; RAISERROR ('%d', 1, 1, @d)
4112 SELECT ROW_NUMBER() OVER ({{=>ORDER BY id}}) FROM t
189 SELECT ROUND(1.5{{=>, 0}})
174 SELECT SUBSTRING('abc', 1{{=>, 1}})
1023 SELECT DATEADD({{'day'=>day}}, 1, 0)
8133 SELECT CASE WHEN 1 = 1 THEN NULL {{=>ELSE 1}} END
4127 SELECT COALESCE(NULL, {{NULL=>1}})
4151 SELECT NULLIF({{NULL=>2}}, 1)
2714 IF 1 = 1 SELECT 1 AS n INTO #a ELSE SELECT 2 AS n INTO {{#a=>#b}}
154 CREATE PROCEDURE p AS {{USE master=>EXEC ('USE master')}}
346 CREATE PROCEDURE p @n int {{READONLY=>}} AS RETURN
352 CREATE TYPE l AS TABLE (n int)\\nGO\\nCREATE PROCEDURE p @l l {{=>READONLY}} AS RETURN
11555 CREATE PROCEDURE p @n int {{NOT NULL=>}} AS RETURN
8111 CREATE TABLE u (n int{{=> NOT NULL}}); ALTER TABLE u ADD PRIMARY KEY (n)
1902 CREATE {{=>NON}}CLUSTERED INDEX i ON t (s)
1919 CREATE TABLE u (k varchar({{max=>9}}) PRIMARY KEY)
1731 CREATE TABLE u (n int SPARSE {{NOT=>}} NULL)
4936 CREATE TABLE u (n int, g AS NEWID() {{PERSISTED=>}})
15151 GRANT SEND ON SERVICE::{{S=>s}} TO public
15151 GRANT RECEIVE ON [dbo].{{qq=>q}} TO public
1088 ALTER INDEX ALL ON {{u=>t}} REBUILD
""".strip().splitlines()


def with_choice(line, side):
    return SETUP + CHOICE.sub(side, line.partition(" ")[2]).replace("\\n", "\n")


@pytest.mark.parametrize("line", TEXTS, ids=lambda line: line[:40])
def test_rejected_under_tsql_and_warned_of_when_strict(line):
    number, fault, cure = line.partition(" ")[0], with_choice(line, r"\1"), with_choice(line, r"\2")

    rejected = run(fault, "--dialect", "tsql")
    assert rejected.status == 3
    assert f"(Msg {number}," in rejected.stderr

    warned = run(fault, "--strict")
    assert warned.status == 0
    assert "SQL Server would reject this" in warned.stderr
    assert "--dialect tsql" in warned.stderr

    cured = run(cure, "--strict", "--dialect", "tsql")
    assert (cured.status, cured.stderr) == (0, "")


def test_listen_and_notify_still_run():
    outcome = run(
        "LISTEN a; NOTIFY a; SELECT pg_notify('a', 'x');", "--strict", "--dialect", "tsql"
    )
    assert (outcome.status, outcome.stdout.count("Asynchronous")) == (0, 2)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("CREATE ROUTE r WITH ADDRESS = 'TCP://far.example'", 9744),
        ("""SELECT CAST('<a/>' AS xml).exist('declare namespace p = "u" /p:a')""", 2209),
    ],
)
def test_the_slips_in_the_manuals_examples_are_kindnesses(text, number):
    kindly = run(text)
    assert (kindly.status, kindly.stderr.count("WARNING:  SQL Server would reject")) == (0, 1)
    assert f"Msg {number}" in run(text, "--strict").stderr
    assert f"Msg {number}" in run(text, "--dialect", "tsql").stderr


@pytest.mark.parametrize(
    ("text", "number", "level"),
    [
        ("INSERT t (id, s) VALUES (1)", 109, 15),
        ("INSERT t (id) VALUES (1, 2)", 110, 15),
        ("INSERT t (id, s) SELECT 1", 120, 15),
        ("INSERT t (id) SELECT 1, 2", 121, 15),
        ("WAITFOR DELAY 'soon'", 148, 15),
        ("SELECT DATEADD(eon, 1, 0)", 155, 15),
        ("SELECT LEN()", 174, 15),
        ("DROP TABLE u", 3701, 11),
        ("CREATE ROUTE r WITH ADDRESS = ''", 9659, 16),
        ("INSERT t WITH (IGNORE_TRIGGERS) (id) VALUES (1)", 8171, 15),
        ("SELECT 1 OPTION (MAXDOP 1, RECOMPILED)", 102, 15),
        ("SELECT id FROM t FOR JSON PATH, TYPE", 102, 15),
    ],
)
def test_an_errors_number_and_level(text, number, level):
    assert f"(Msg {number}, Level {level}," in run(SETUP + text, "-v", "VERBOSITY=verbose").stderr
