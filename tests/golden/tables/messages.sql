-- An error about a row names the constraint and shows the key or the row.
CREATE TABLE parent (id int PRIMARY KEY, code varchar(5) UNIQUE, qty int NOT NULL CHECK (qty > 0));
CREATE TABLE child (id int REFERENCES parent);
INSERT parent VALUES (1, NULL, 1);
INSERT child VALUES (1);
INSERT parent VALUES (2, NULL, 1);
INSERT parent VALUES (2, 'b', NULL);
UPDATE parent SET qty -= 1;
INSERT child VALUES (7);
DELETE parent;
SELECT * FROM parent;
