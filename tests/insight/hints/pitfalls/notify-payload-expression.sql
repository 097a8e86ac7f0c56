{{NOTIFY jobs, 'a' || 'b';=>SELECT pg_notify('jobs', 'a' || 'b');}}
