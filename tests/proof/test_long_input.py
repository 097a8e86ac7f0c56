"""Input that is long but flat meets no limit, and needs less than 2 GB."""

from capped import outputs_of

TERMS = 5000
LAST = TERMS - 1
BODY = 10_000_000


def chain(separator, term, count=TERMS):
    """Each `#` in the term becomes its position."""
    return separator.join(term.replace("#", str(position)) for position in range(count))


def assert_results(cases):
    outputs = outputs_of({name: script for name, (script, _) in cases.items()})
    assert outputs == {name: str(result) for name, (_, result) in cases.items()}


def test_each_operator():
    results = {"+": TERMS, "-": 2 - TERMS, "*": 1, "/": 1, "%": 0, "&": 1, "|": 1, "^": 0}
    cases = {
        symbol: (f"DECLARE @i int = 1; SELECT {chain(f' {symbol} ', '@i')}", result)
        for symbol, result in results.items()
    }
    cases["||"] = ("SELECT " + chain(" || ", "'a'"), "a" * TERMS)
    cases["+ on text"] = ("SELECT " + chain(" + ", "'a'"), "a" * TERMS)
    assert_results(cases)


def test_conditions():
    select = f"SELECT n FROM (VALUES ({LAST}), ({TERMS})) AS t (n) WHERE "
    assert_results(
        {
            "AND": (select + chain(" AND ", "n <> #"), TERMS),
            "OR": (select + chain(" OR ", "n = #"), LAST),
            "IN": (f"{select} n IN ({chain(', ', '#')})", LAST),
        }
    )


def test_branches():
    declare = f"DECLARE @i int = {LAST};"
    steps = chain(" ELSIF ", "i = # THEN RETURN #;")
    function = f"CREATE FUNCTION f(i int) RETURNS int AS $$ BEGIN IF {steps} END IF; END $$"
    assert_results(
        {
            "ELSE IF": (declare + chain("\nELSE ", "IF @i = # PRINT #"), LAST),
            "CASE": (f"{declare} SELECT CASE @i {chain(' ', 'WHEN # THEN #')} END", LAST),
            "ELSIF": (f"{function} LANGUAGE plpgsql; SELECT f({LAST})", LAST),
        }
    )


def test_rows_and_statements():
    table = "CREATE TABLE t (n int PRIMARY KEY, label varchar(9));"
    rows = chain(", ", "(#, 'row #')", 10_000)
    assert_results(
        {
            "VALUES": (f"{table} INSERT t VALUES {rows}; SELECT COUNT(*) FROM t", 10_000),
            "UNION": (f"SELECT COUNT(*) FROM ({chain(' UNION ', 'SELECT # n')}) AS t", TERMS),
            "statements": (f"DECLARE @i int = 0 {chain(' ', 'SET @i += 1')} PRINT @i", TERMS),
        }
    )


def test_a_body_of_ten_megabytes():
    def round_trip(literal, validation="NONE"):
        return f"""
            CREATE MESSAGE TYPE m VALIDATION = {validation}; CREATE CONTRACT c (m SENT BY ANY);
            CREATE QUEUE q; CREATE SERVICE s ON QUEUE q (c);
            DECLARE @h uniqueidentifier;
            BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' ON CONTRACT c WITH ENCRYPTION = OFF;
            SEND ON CONVERSATION @h MESSAGE TYPE m ({literal});
            RECEIVE DATALENGTH(message_body) FROM q;
        """

    assert_results(
        {
            "text": (round_trip(f"'{'x' * BODY}'"), BODY),
            "binary": (round_trip(f"0x{'AB' * BODY}"), BODY),
            "XML": (round_trip(f"'{'<a>123</a>' * (BODY // 10)}'", "WELL_FORMED_XML"), BODY),
        }
    )
