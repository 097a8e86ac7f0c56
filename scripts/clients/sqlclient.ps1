# System.Data.SqlClient against dialogsql, with SqlDependency. scripts/try_clients.py runs this.
param([int]$Port)
$ErrorActionPreference = 'Stop'
$text = "Server=127.0.0.1,$Port;Database=shop;User ID=sa;Password=any"

function Check($what, $found, $wanted) {
    if ("$found" -cne "$wanted") { throw "${what}: wanted '$wanted', found '$found'" }
    "ok  $what"
}
function Open($more = '') {
    $opened = [System.Data.SqlClient.SqlConnection]::new($text + $more)
    $opened.Open()
    $opened
}
function Command($sql, $values = @{}, $transaction = $null) {
    $command = [System.Data.SqlClient.SqlCommand]::new($sql, $connection, $transaction)
    foreach ($name in $values.Keys) { [void]$command.Parameters.AddWithValue($name, $values[$name]) }
    $command
}
function Row($command) {
    $reader = $command.ExecuteReader()
    try {
        [void]$reader.Read()
        $values = [object[]]::new($reader.FieldCount)
        [void]$reader.GetValues($values)
        , $values
    } finally { $reader.Close() }
}
function Failure($command) {
    try { [void]$command.ExecuteNonQuery() } catch { return $_.Exception.InnerException }
    throw "it did not fail: $($command.CommandText)"
}
function Receive($queue, $transaction = $null) {
    Command ("WAITFOR (RECEIVE TOP (1) conversation_handle, message_type_name, " +
        "CAST(message_body AS nvarchar(max)) FROM $queue)") @{} $transaction
}
$begin = "DECLARE @h uniqueidentifier; " +
    "BEGIN DIALOG @h FROM SERVICE Sender TO SERVICE 'Reader' WITH ENCRYPTION = OFF; SELECT @h"
$send = 'SEND ON CONVERSATION @h (@body)'

$connection = Open ';Encrypt=true;TrustServerCertificate=true'
Check 'TLS for everything' (Command 'SELECT LEN(@long)' @{ long = 'x' * 50000 }).ExecuteScalar() 50000
$connection.Close()
$connection = Open

$near = (Command $begin).ExecuteScalar()
[void](Command $send @{ h = $near; body = 'tea' }).ExecuteNonQuery()
$transaction = $connection.BeginTransaction()
[void](Row (Receive Inbox $transaction))
$transaction.Rollback()
$transaction = $connection.BeginTransaction()
$far, $null, $body = (Row (Receive Inbox $transaction))
$transaction.Save('received')
[void](Command $send @{ h = $far; body = 'never' } $transaction).ExecuteNonQuery()
$transaction.Rollback('received')
[void](Command "$send; END CONVERSATION @h" @{ h = $far; body = 'milk' } $transaction).ExecuteNonQuery()
$transaction.Commit()
Check 'a whole dialog' @($body; (Row (Receive Outbox))[2]; (Row (Receive Outbox))[1].Split('/')[-1]) 'tea milk EndDialog'
[void](Command 'END CONVERSATION @h' @{ h = $near }).ExecuteNonQuery()

$values = @(
    $true, [byte]255, [int16]-2, [int]::MinValue, [long]::MaxValue, [single]0.5, -1.25e300,
    [decimal]'-79228162514264337593543.950335', ("$([char]0x2615)" * 9000), [guid]::NewGuid(),
    [datetime]'2024-02-29 23:59:58.123', [timespan]'23:59:58.123456',
    [datetimeoffset]'2024-02-29 23:59:58.123456 -05:30'
)
foreach ($value in $values) {
    $found = (Command 'SELECT @v' @{ v = $value }).ExecuteScalar()
    Check "a $($value.GetType().Name)" ($found.GetType() -eq $value.GetType() -and $found -eq $value) True
}
$bytes = [byte[]](0..255) * 100
Check 'bytes' ((Command 'SELECT @v' @{ v = [byte[]]$bytes }).ExecuteScalar() -join ',').Equals($bytes -join ',') True
Check 'money, xml and variants' (Row (Command ("SELECT CAST(-1.5 AS money), CAST('<a/>' AS xml), " +
    "CAST(2.50 AS sql_variant), SERVERPROPERTY('edition')"))) '-1.5000 <a /> 2.50 dialogsql'

$kinds = 'bit', 'tinyint', 'bigint', 'real', 'smallmoney', 'decimal(3)', 'nchar(1)', 'datetime'
$columns = ($kinds | ForEach-Object { "[$_] $_ NOT NULL" }) -join ', '
$row = Row (Command "DECLARE @t TABLE ($columns); INSERT @t VALUES (1, 2, 3, 4, 5, 6, 7, 8); SELECT * FROM @t")
Check 'columns that are NOT NULL' @($row[0..6]; $row[7].Day) 'True 2 3 4 5.0000 6 7 9'

$problem = Failure (Command 'EXEC complain')
Check 'an error' @($problem.Number; $problem.Class; $problem.State; $problem.Procedure; $problem.LineNumber) '50000 16 3 complain 2'
Check 'an error with a hint' (Failure (Command 'SELECT * FROM Inbx')).Number 208

$rows = [System.Data.DataTable]::new()
[void]$rows.Columns.Add('n', [int])
1..3 | ForEach-Object { [void]$rows.Rows.Add($_) }
$call = Command 'total'
$call.CommandType = 'StoredProcedure'
$call.Parameters.Add('@rows', [System.Data.SqlDbType]::Structured).Value = $rows
$call.Parameters.Add('@sum', [System.Data.SqlDbType]::Int).Direction = 'Output'
$call.Parameters.Add('@status', [System.Data.SqlDbType]::Int).Direction = 'ReturnValue'
[void]$call.ExecuteNonQuery()
Check 'a table, an OUTPUT and a status' @($call.Parameters['@sum'].Value; $call.Parameters['@status'].Value) '6 7'

$prepared = Command 'INSERT dbo.prices VALUES (@id, 1)'
$id = $prepared.Parameters.Add('@id', [System.Data.SqlDbType]::Int)
$prepared.Prepare()
Check 'a prepared statement' (1..3 | ForEach-Object { $id.Value = $_; $prepared.ExecuteNonQuery() }) '1 1 1'

$wait = Receive Inbox
$wait.CommandTimeout = 1
Check 'a timeout' (Failure $wait).Number -2
[void](Command $send @{ h = (Command $begin).ExecuteScalar(); body = 'late' }).ExecuteNonQuery()
Check 'no message is lost' (Row (Receive Inbox))[2] 'late'

$spid = (Command 'CREATE TABLE #mine (n int); USE master; SELECT @@SPID').ExecuteScalar()
$connection.Close()
$connection = Open
Check 'a pool resets' (Row (Command "SELECT @@SPID, DB_NAME(), ISNULL(OBJECT_ID('tempdb..#mine'), 0)")) "$spid shop 0"

$bulk = [System.Data.SqlClient.SqlBulkCopy]::new($connection)
$bulk.DestinationTableName = 'dbo.prices'
try { $bulk.WriteToServer($rows) } catch { $said = $_.Exception.ToString() }
Check 'bulk load is refused' $said.Contains('bulk load') True

function Notification($query, $change, $seconds = 0) {
    $command = Command $query @{ id = 2 }
    $dependency = [System.Data.SqlClient.SqlDependency]::new($command, [NullString]::Value, $seconds)
    Register-ObjectEvent $dependency OnChange -SourceIdentifier changed
    $command.ExecuteReader().Close()
    if ($change) { [void](Command $change).ExecuteNonQuery() }
    $heard = (Wait-Event changed -Timeout 20).SourceEventArgs
    Unregister-Event changed
    Remove-Event changed
    "$($heard.Type) $($heard.Source) $($heard.Info)"
}
[void][System.Data.SqlClient.SqlDependency]::Start($text)
$query = 'SELECT id, price FROM dbo.prices WHERE id = @id'
Check 'OnChange for an UPDATE' (Notification $query 'DELETE prices WHERE id = 1; UPDATE prices SET price = 2') 'Change Data Update'
Check 'OnChange for a TRUNCATE' (Notification $query 'TRUNCATE TABLE prices') 'Change Data Truncate'
Check 'OnChange for a broken rule' (Notification 'SELECT * FROM dbo.prices') 'Subscribe Statement Query'
Check 'OnChange for a timeout' (Notification $query $null 1).Split(' ')[1] 'Timeout'
[void][System.Data.SqlClient.SqlDependency]::Stop($text)
Check 'Stop tidies up' (Command "SELECT COUNT(*) FROM sys.services WHERE name LIKE 'SqlQuery%'").ExecuteScalar() 0
