-- n: 1000
-- One NOT EXISTS and one NOT IN compare two tables of :n rows that have no index. Prints :n.
SELECT value AS id INTO wanted FROM GENERATE_SERIES(1, :n);
SELECT -value AS id INTO seen FROM GENERATE_SERIES(1, :n);
SELECT COUNT(*) FROM wanted AS w
WHERE NOT EXISTS (SELECT * FROM seen AS s WHERE s.id = w.id) AND w.id NOT IN (SELECT id FROM seen);
