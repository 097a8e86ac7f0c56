-- Contracts: what SEND checks, and what only the far side checks
--
-- A message type names a kind of message, and may say what its body must
-- be.
CREATE MESSAGE TYPE Request VALIDATION = WELL_FORMED_XML;
CREATE MESSAGE TYPE Receipt VALIDATION = EMPTY;

-- A contract says which side may send which types.
CREATE CONTRACT Ordering
    (Request SENT BY INITIATOR, Receipt SENT BY TARGET);

CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE warehouse_q (Ordering);

DECLARE @shop uniqueidentifier;
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    ON CONTRACT Ordering WITH ENCRYPTION = OFF;

-- The sender knows the contract, so breaking it is an error in the SEND
-- itself.
BEGIN TRY
    SEND ON CONVERSATION @shop MESSAGE TYPE Receipt;
END TRY
BEGIN CATCH
    PRINT CONCAT('SEND failed with error ', ERROR_NUMBER());
END CATCH;

-- A body is validated on delivery, by the receiver. This one lacks its
-- closing tag, and still the SEND succeeds.
SEND ON CONVERSATION @shop MESSAGE TYPE Request ('<order>tea');

-- The warehouse never sees it.
SELECT COUNT(*) AS at_the_warehouse FROM warehouse_q;

-- The bad news is an Error message in the shop's own queue. The dialog is
-- over.
RECEIVE message_type_name,
        CAST(message_body AS xml).value('(//*:Code)[1]', 'int') AS code
FROM shop_q;
END CONVERSATION @shop;

-- With a new dialog and a well-formed body, the request arrives.
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    ON CONTRACT Ordering WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop MESSAGE TYPE Request ('<order>tea</order>');
SELECT COUNT(*) AS at_the_warehouse FROM warehouse_q;

-- So a SEND that succeeds proves little. Always read your own queue.
\diagram
