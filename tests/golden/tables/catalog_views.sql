-- The catalog describes columns, keys, constraints and types.
CREATE TYPE code FROM varchar(4) NOT NULL;
CREATE TABLE a (id int IDENTITY(5, 2) CONSTRAINT pk_a PRIMARY KEY, c code UNIQUE, note nvarchar(10) DEFAULT N'x');
CREATE TABLE b (id int REFERENCES a ON DELETE CASCADE, price decimal(9, 2) CHECK (price > 0));
CREATE UNIQUE INDEX priced ON b (price, id) WHERE price IS NOT NULL;
CREATE SEQUENCE s START WITH 7;
CREATE SYNONYM also FOR dbo.a;
SELECT name, max_column_id_used FROM sys.tables;
SELECT c.name, t.name, c.max_length, c.is_nullable, c.is_identity
FROM sys.columns c JOIN sys.types t ON t.user_type_id = c.user_type_id;
SELECT name, seed_value, increment_value, last_value FROM sys.identity_columns;
SELECT OBJECT_NAME(object_id), name, type_desc, is_unique, filter_definition FROM sys.indexes
WHERE object_id IN (SELECT object_id FROM sys.tables);
SELECT index_id, key_ordinal, COL_NAME(object_id, column_id) FROM sys.index_columns WHERE object_id = OBJECT_ID('b');
SELECT name, type, unique_index_id FROM sys.key_constraints;
SELECT name, OBJECT_NAME(referenced_object_id), delete_referential_action_desc FROM sys.foreign_keys;
SELECT parent_column_id, referenced_column_id FROM sys.foreign_key_columns;
SELECT name, definition FROM sys.check_constraints UNION ALL SELECT name, definition FROM sys.default_constraints;
SELECT name, max_length FROM sys.types WHERE is_user_defined = 1;
SELECT name, current_value, nextval('s') FROM sys.sequences;
SELECT name, base_object_name FROM sys.synonyms;
SELECT TABLE_NAME, TABLE_TYPE FROM INFORMATION_SCHEMA.TABLES;
SELECT COLUMN_NAME, DATA_TYPE, IS_NULLABLE, NUMERIC_SCALE FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 'b';
SELECT CONSTRAINT_NAME, CONSTRAINT_TYPE FROM INFORMATION_SCHEMA.TABLE_CONSTRAINTS;
SELECT COLUMNPROPERTY(OBJECT_ID('a'), 'id', 'IsIdentity'), IDENT_SEED('a'), IDENT_INCR('a'), IDENT_CURRENT('b');
