-- A cast starts from the exact value of a real, and not from the digits that it is shown with.
SELECT 1710027000::real::int, 123456789012::real::bigint, 2.5::real::smallint;
SELECT 2147483600::real::int;
SELECT 1.234565::real::numeric, 0.1000005::real::numeric, 7.654325::real::numeric;
SELECT 0.1::real::float8;
