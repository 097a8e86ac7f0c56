CREATE PROCEDURE visit @page varchar(20) AS
    BEGIN TRANSACTION;
    IF EXISTS (SELECT * FROM visits WITH (UPDLOCK, HOLDLOCK) WHERE page = @page)
        UPDATE visits SET n = n + 1 WHERE page = @page;
    ELSE
        INSERT INTO visits VALUES (@page, 1);
    COMMIT;
