-- A table with PostgreSQL's types has its rules for strings, NULL keys, rounding and time.
CREATE TABLE codes (
    id int GENERATED ALWAYS AS IDENTITY,
    code varchar(10) UNIQUE CHECK (code <> 'X'),
    amount int,
    made timestamp DEFAULT CURRENT_TIMESTAMP,
    touched timestamptz
);
CREATE FUNCTION touch() RETURNS trigger AS $$
BEGIN NEW.touched := CURRENT_TIMESTAMP; RETURN NEW; END $$ LANGUAGE plpgsql;
CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON codes FOR EACH ROW EXECUTE FUNCTION touch();
INSERT INTO codes (code, amount) VALUES ('x', 1.7), ('a', 2), ('A', 3), ('a ', 4), (NULL, 5), (NULL, 6);
SELECT id, amount FROM codes WHERE code IN ('a', 'x') ORDER BY id;
BEGIN;
INSERT INTO codes (code) VALUES ('b');
SELECT pg_sleep(0.01);
UPDATE codes SET amount = 0 WHERE code = 'b' RETURNING (touched = made), (touched = now());
UPDATE codes SET amount = 0 WHERE code = 'x';
SELECT string_agg(id::text, ' ') FROM codes;
COMMIT;
UPDATE codes SET amount = 1 WHERE code = 'b' RETURNING touched > made;
SELECT string_agg(id::text, ' ') FROM codes;
