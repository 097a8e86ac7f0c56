-- NOTIFY from a trigger: a table that announces its own changes
--
-- This is PostgreSQL's usual recipe. It starts with an ordinary table.
CREATE TABLE orders (
    id serial PRIMARY KEY, item text, paid boolean DEFAULT false);

-- NOTIFY takes only a literal, so the function calls pg_notify. A DELETE
-- has OLD, and no NEW.
CREATE FUNCTION announce() RETURNS trigger AS $$
BEGIN
    PERFORM pg_notify(TG_TABLE_NAME,
        TG_OP || ' ' || row_to_json(COALESCE(NEW, OLD))::text);
    RETURN NULL;
END;
$$ LANGUAGE plpgsql;

CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON orders
    FOR EACH ROW EXECUTE FUNCTION announce();

\session screen
LISTEN orders;

-- Whoever writes to the table now notifies, once for each row, and cannot
-- forget to.
\session main
INSERT INTO orders (item) VALUES ('tea'), ('milk');

-- The trigger is part of the transaction. Nobody hears of a change that
-- is rolled back.
BEGIN;
DELETE FROM orders;
ROLLBACK;

-- That cuts both ways. A payload must be under 8,000 bytes, or the write
-- itself fails.
BEGIN TRY
    INSERT INTO orders (item) VALUES (repeat('x', 8000));
END TRY
BEGIN CATCH
    PRINT 'The order was not stored: ' + ERROR_MESSAGE();
END CATCH;

-- So send only the key, and let the listener read the row. WHEN leaves
-- out what is no news.
CREATE FUNCTION announce_key() RETURNS trigger AS $$
BEGIN
    PERFORM pg_notify(TG_ARGV[0], NEW.id::text);
    RETURN NULL;
END;
$$ LANGUAGE plpgsql;

CREATE OR REPLACE TRIGGER announce AFTER UPDATE OF paid ON orders
    FOR EACH ROW WHEN (NEW.paid AND NOT OLD.paid)
    EXECUTE FUNCTION announce_key('orders');

UPDATE orders SET paid = true WHERE item = 'tea';

-- Both rows are written here, and only the second is news.
UPDATE orders SET paid = true;

\session screen
SELECT * FROM orders WHERE id = 2;
\diagram
