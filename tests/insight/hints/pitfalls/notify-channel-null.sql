DECLARE @tenant text{{=> = 'acme'}};
SELECT pg_notify('jobs_' || @tenant, 'x');
