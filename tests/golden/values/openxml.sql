-- OPENXML maps attributes, elements or paths to columns, until its document is removed.
CREATE TABLE line (id int IDENTITY, n int, item varchar(9));
DECLARE @doc int, @other int;
DECLARE @x xml = '<order id="7"><line n="1"><item>tea</item></line><line n="2" item="jam"/></order>';
EXEC sp_xml_preparedocument @doc OUTPUT, @x;
SELECT * FROM OPENXML(@doc, '/order/line') WITH (n int, item varchar(9), id int '../@id');
SELECT * FROM OPENXML(@doc, 'order/line', 2) WITH (n int, item varchar(9), whole xml '.') AS l;
SELECT * FROM OPENXML(@doc, '//line', 3) WITH line;
EXEC sp_xml_preparedocument @other OUTPUT, '<a xmlns="urn:a"><b>5</b></a>', '<ns xmlns:p="urn:a"/>';
SELECT @doc, @other, b FROM OPENXML(@other, '/p:a') WITH (b int 'p:b');
SELECT * FROM OPENXML(@other, '/q:a') WITH (b int);
EXEC sp_xml_removedocument @doc;
SELECT * FROM OPENXML(@doc, '/order') WITH (id int);
EXEC sp_xml_preparedocument @doc OUTPUT, '<a/><b/>';
SELECT * FROM OPENXML(@other, '/*');
