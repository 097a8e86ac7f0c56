-- However many odd namespaces come first, what is malformed after them is still found.
DECLARE @odd varchar(max) = REPLICATE(CAST('<a xmlns="a b"/>' AS varchar(max)), 300);
SELECT ending, IIF(TRY_CAST(@odd + ending AS xml) IS NULL, 'malformed', 'fine')
FROM (VALUES ('<b/>'), ('<p:b/>'), ('<b p:c="1"/>'), ('<b>'), ('&x;')) AS v (ending);
