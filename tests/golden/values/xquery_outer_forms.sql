-- FLWOR, conditions, sequences and constructors around paths.
DECLARE @x xml = '<o id="7"><l n="2">tea</l><l n="10">jam</l><l n="3">tea</l></o>';
DECLARE @odd nvarchar(20) = N'<"&{x}', @big bigint = 9007199254740993;
SELECT @x.query('for $l in /o/l where $l/@n > 2 order by number($l/@n) return <i n="#{$l/@n}">{data($l)}</i>');
SELECT @x.query('for $l in /o/l order by $l, $l/@n descending return data($l/@n)');
SELECT @x.query('let $all := //l return <n>{count($all)}</n>');
SELECT @x.query('for $n in //@n, $k in (1, 2) return $n * $k');
SELECT @x.query('<r>{/o/@id} <a/> {{text}} {//l[1], "a", "b"}</r>');
SELECT @x.query('element r { attribute v {sql:variable("@odd")}, text {sql:variable("@odd")} }');
SELECT @x.query('<p:r xmlns:p="urn:p" big="{sql:variable("@big")}"><p:s/></p:r>');
SELECT @x.query('declare default element namespace "urn:d"; <r><s/></r>');
SELECT @x.query('distinct-values(//l)'), @x.query('()'), @x.query('(//l[3], //l[2])[1]');
SELECT @x.value('if (/o/@id = 7) then "seven" else "other"', 'sysname'),
       @x.value('some $l in //l satisfies $l = "jam"', 'bit'),
       @x.value('every $l in //l satisfies $l = "jam"', 'bit');
