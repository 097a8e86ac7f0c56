-- refused: error 2627
CREATE PROCEDURE visit @page varchar(20) AS
    BEGIN TRANSACTION;
    IF EXISTS (SELECT * FROM visits WITH (UPDLOCK) WHERE page = @page)
        UPDATE visits SET n = n + 1 WHERE page = @page;
    ELSE
        INSERT INTO visits VALUES (@page, 1);
    COMMIT;

-- refused: error 1205
CREATE PROCEDURE visit @page varchar(20) AS
    BEGIN TRANSACTION;
    IF EXISTS (SELECT * FROM visits WITH (HOLDLOCK) WHERE page = @page)
        UPDATE visits SET n = n + 1 WHERE page = @page;
    ELSE
        INSERT INTO visits VALUES (@page, 1);
    COMMIT;

-- refused: error 2627
CREATE PROCEDURE visit @page varchar(20) AS
    IF EXISTS (SELECT * FROM visits WITH (UPDLOCK, HOLDLOCK) WHERE page = @page)
        UPDATE visits SET n = n + 1 WHERE page = @page;
    ELSE
        INSERT INTO visits VALUES (@page, 1);

-- refused: in the same transaction
CREATE PROCEDURE visit @page varchar(20) AS
    IF EXISTS (SELECT * FROM visits WITH (UPDLOCK, HOLDLOCK) WHERE page = @page)
        UPDATE visits SET n = n + 1 WHERE page = @page;
    ELSE
        INSERT INTO visits VALUES (@page, 1);

-- refused: count is not 2
CREATE PROCEDURE visit @page varchar(20) AS
    BEGIN TRANSACTION;
    IF EXISTS (SELECT * FROM visits WHERE page = @page)
        UPDATE visits SET n = n + 1 WHERE page = @page;
    ELSE
        BEGIN TRY INSERT INTO visits VALUES (@page, 1); END TRY BEGIN CATCH END CATCH;
    COMMIT;

-- refused: page help
CREATE PROCEDURE visit @page varchar(20) AS
    BEGIN TRANSACTION;
    IF EXISTS (SELECT * FROM visits WITH (UPDLOCK, HOLDLOCK) WHERE page = @page)
        UPDATE visits SET n = n + 1;
    ELSE
        INSERT INTO visits VALUES (@page, 1);
    COMMIT;

-- refused: lost update
CREATE PROCEDURE visit @page varchar(20) AS
    DECLARE @n int;
    BEGIN TRY
        INSERT INTO visits VALUES (@page, 1);
    END TRY
    BEGIN CATCH
        SELECT @n = n FROM visits WHERE page = @page;
        UPDATE visits SET n = @n + 1 WHERE page = @page;
    END CATCH;

-- refused: needs its COMMIT
CREATE PROCEDURE visit @page varchar(20) AS
    BEGIN TRANSACTION;
    IF EXISTS (SELECT * FROM visits WITH (UPDLOCK, HOLDLOCK) WHERE page = @page)
        UPDATE visits SET n = n + 1 WHERE page = @page;
    ELSE
        INSERT INTO visits VALUES (@page, 1);
