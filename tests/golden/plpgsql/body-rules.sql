-- In a body, whatever both dialects can write means what it does in PostgreSQL.
CREATE FUNCTION say(VALUE text, channel text DEFAULT 'c') RETURNS void AS $$
BEGIN PERFORM pg_notify(channel, $1); END $$ LANGUAGE plpgsql;
LISTEN c;
DO $$
DECLARE
    price numeric(8,2) := 19.99;
    at timestamptz := '2024-03-01 10:00:00.25-05';
    day date := '2024-02-28';
    open varchar(5) := 'Ab';
    current int;
BEGIN
    PERFORM say(concat_ws(' ', price / 3, round(price * 0.0825, 2), round(price), trunc(price, 1)));
    PERFORM say(concat_ws(' ', 7 / 2, CAST(1.5 AS int), power(2, -1), log(100), log(2, 8) = 3));
    PERFORM say(concat_ws(' ', 1234567.891::float8::varchar, at::time || '', day + 2, day - day));
    PERFORM say(concat_ws(' ', extract(epoch FROM at), extract(year FROM at), at + 2 * interval '1 hour'));
    PERFORM say(concat_ws(' ', open = 'ab', open = 'Ab ', left(open, -1), right(open, -1), 'a[' LIKE 'a['));
    PERFORM say(concat_ws(' ', (1, current) = (1, 2), (1, current) <> (2, 2), current ISNULL));
    PERFORM say(((1, current) IS DISTINCT FROM (1, NULL))::text || position('b' IN open));
    PERFORM say(avg(n) || ' ' || json_agg(n ORDER BY n)) FROM (VALUES (2), (NULL), (1)) v(n);
    PERFORM say(concat(1234567.891::float8, ' ', 1e10::real, ' ', at::time, concat_ws(NULL, 1, 2)));
    PERFORM say(format('%s %s %s %s', at::time, coalesce(0, price), sign(price), txid_current() > 0));
    PERFORM say(sum(n)::text) FROM (VALUES (2147483647), (1)) v(n);
    PERFORM say(channel => 'c', value => regexp_replace('abcb', '(b)', '[\1\&]', 'g') || ' one'
        ' string');
    BEGIN
        DECLARE open text := open || ' inside';
        BEGIN PERFORM say(open); END;
    END;
    IF EXISTS (SELECT FROM pg_proc WHERE proname = 'say') THEN PERFORM say(open); RETURN; END IF;
    NOTIFY c, 'not reached';
END $$;
DO $$ BEGIN PERFORM ''::int; END $$;
\echo :SQLSTATE
