SELECT pg_notify(repeat('c', {{64=>63}}), '');
