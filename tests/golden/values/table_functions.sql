-- Functions that give rows.
SELECT value, ordinal FROM STRING_SPLIT('a,,b', ',', 1);
SELECT SUM(value) FROM GENERATE_SERIES(10, 1, -3);
SELECT [key], value, type FROM OPENJSON('{"a": 1, "b": "x", "c": [true], "d": null}');
SELECT id, city, tags
FROM OPENJSON('{"rows": [{"id": 1, "at": {"city": "Oslo"}, "tags": [1]}, {"id": 2}]}', '$.rows')
WITH (id int, city varchar(9) '$.at.city', tags nvarchar(max) AS JSON);
