LISTEN jobs;
INSERT INTO found SELECT id FROM jobs;
