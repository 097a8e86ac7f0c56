SELECT pg_notify('jobs', repeat('x', {{8000=>7999}}));
