-- NOTIFY and transactions: when a notification is sent, and when heard
--
-- A channel needs no CREATE. A session just listens to a name.
\session screen
LISTEN prices;

-- Outside a transaction, a notification goes out at once, to every
-- listener.
\session main
NOTIFY prices, 'tea';

-- Inside one, it waits for the commit. A rollback means that it never
-- happened.
BEGIN;
NOTIFY prices, 'coffee';
ROLLBACK;

-- Equal notifications in one transaction merge, so do not count them.
-- Three are sent here.
BEGIN;
NOTIFY prices, 'milk';
NOTIFY prices, 'sugar';
NOTIFY prices, 'milk';

-- Two are heard, in the order they were first sent.
COMMIT;

-- The listener's transactions matter too.
\session screen
BEGIN;

-- This is committed, and still the screen hears nothing.
\session main
NOTIFY prices, 'honey';
\session screen
PRINT 'The screen is still in its transaction.';

-- It hears when its own transaction ends. A listener that is left in one
-- seems deaf.
COMMIT;
\diagram
