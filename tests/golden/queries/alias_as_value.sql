-- The alias of a one-column function stands for its value, and a table's for its whole row.
SELECT n * 2, row_to_json(t) FROM generate_series(1, 2) AS n, (SELECT 7 AS a) AS t ORDER BY 1;
