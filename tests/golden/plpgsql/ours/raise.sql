-- RAISE writes to standard error, and an error names its line in the file.
DO $$
BEGIN
    RAISE DEBUG 'unseen';
    RAISE NOTICE '100%% of % and %', true, NULL;
    RAISE WARNING 'careful' USING DETAIL = 'A detail.', HINT = 'A hint.';
    RAISE EXCEPTION 'stop at %', 1.50;
END $$;
SET client_min_messages = warning;
DO $$ BEGIN RAISE NOTICE 'unseen'; RAISE INFO 'always seen'; END $$;
