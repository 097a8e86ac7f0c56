// tedious against dialogsql. scripts/try_clients.py runs this.
const assert = require("node:assert/strict");
const { promisify } = require("node:util");
const { Connection, Request, TYPES } = require("tedious");

const connection = new Connection({
  server: "127.0.0.1",
  options: { port: Number(process.argv[2]), database: "shop", trustServerCertificate: true },
  authentication: { type: "default", options: { userName: "sa", password: "any" } },
});
const perform = (method) => promisify(connection[method]).call(connection);

function check(what, found, wanted) {
  assert.deepEqual(found, wanted, `${what}: ${JSON.stringify(found)}`);
  console.log(`ok  ${what}`);
}

// Gives the rows. Each parameter is [name, type, value, options].
function run(sql, parameters = [], send = (request) => connection.execSql(request)) {
  return new Promise((resolve, reject) => {
    const rows = [];
    const request = new Request(sql, (error) => (error ? reject(error) : resolve(rows)));
    request.on("row", (columns) => rows.push(columns.map((column) => column.value)));
    parameters.forEach((parameter) => request.addParameter(...parameter));
    send(request);
  });
}

const failure = (promise) => promise.then(() => assert.fail("it did not fail"), (error) => error);
const receiveFrom = (queue) =>
  "WAITFOR (RECEIVE TOP (1) conversation_handle, message_type_name, " +
  `CAST(message_body AS nvarchar(max)) FROM ${queue})`;
const receive = async (queue) => (await run(receiveFrom(queue)))[0];
const handle = (value) => ["h", TYPES.UniqueIdentifier, value];
const send = (h, body) => run("SEND ON CONVERSATION @h (@body)", [handle(h), ["body", TYPES.NVarChar, body]]);
const begin = async () =>
  (await run("DECLARE @h uniqueidentifier; BEGIN DIALOG @h FROM SERVICE Sender TO SERVICE 'Reader' " +
    "WITH ENCRYPTION = OFF; SELECT @h"))[0][0];

async function main() {
  await perform("connect");

  const near = await begin();
  await send(near, "tea");
  await perform("beginTransaction");
  await receive("Inbox");
  await perform("rollbackTransaction");
  await perform("beginTransaction");
  const [far, , body] = await receive("Inbox");
  await promisify((done) => connection.saveTransaction(done, "received"))();
  await send(far, "never");
  await promisify((done) => connection.rollbackTransaction(done, "received"))();
  await send(far, "milk");
  await run("END CONVERSATION @h", [handle(far)]);
  await perform("commitTransaction");
  const replies = [(await receive("Outbox"))[2], (await receive("Outbox"))[1].split("/").pop()];
  check("a whole dialog", [body, ...replies], ["tea", "milk", "EndDialog"]);
  await run("END CONVERSATION @h", [handle(near)]);

  const moment = new Date("2024-02-29T23:59:58.123Z");
  for (const [type, value, options] of [
    ["Bit", true], ["TinyInt", 255], ["SmallInt", -2], ["Int", -(2 ** 31)],
    ["BigInt", "9007199254740993"], ["Real", 0.5], ["Float", -1.25e300], ["Money", -1.5],
    ["SmallMoney", 1.25], ["Decimal", -123.45, { precision: 9, scale: 2 }],
    ["VarChar", "é€"], ["NVarChar", "☕😀".repeat(5000)], ["NText", "old"],
    ["VarBinary", Buffer.alloc(20000, 255)], ["UniqueIdentifier", near],
    ["Date", new Date("2024-02-29Z")], ["Time", new Date("1970-01-01T23:59:58.123Z")],
    ["DateTime", moment], ["DateTime2", moment], ["DateTimeOffset", moment], ["Int", null],
  ]) {
    const [[found]] = await run("SELECT @v", [["v", TYPES[type], value, options]]);
    check(`a ${type}`, found instanceof Date ? +found : found, value instanceof Date ? +value : value);
  }
  check("xml and variants", await run("SELECT CAST('<a/>' AS xml), CAST(2.5 AS sql_variant)"), [["<a/>", 2.5]]);

  const error = await failure(run("EXEC complain"));
  check("an error", [error.number, error.class, error.state, error.procName, error.lineNumber], [50000, 16, 3, "complain", 2]);
  check("an error with a hint", (await failure(run("SELECT * FROM Inbx"))).number, 208);

  const heard = [];
  const table = { columns: [{ name: "n", type: TYPES.Int }], rows: [[1], [2], [3]] };
  await run("total", [["rows", TYPES.TVP, table]], (request) => {
    request.addOutputParameter("sum", TYPES.Int);
    request.on("returnValue", (name, value) => heard.push(name, value));
    request.on("doneProc", (count, more, status) => heard.push(status));
    connection.callProcedure(request);
  });
  check("a table, an OUTPUT and a status", heard, ["sum", 6, 7]);

  const timeout = await failure(run(receiveFrom("Inbox"), [], (request) => {
    request.setTimeout(500);
    connection.execSql(request);
  }));
  check("a timeout", timeout.code, "ETIMEOUT");
  await send(await begin(), "late");
  check("no message is lost", (await receive("Inbox"))[2], "late");

  await run("CREATE TABLE #mine (n int)", [], (request) => connection.execSqlBatch(request));
  await perform("reset");
  check("a pool resets", await run("SELECT OBJECT_ID('tempdb..#mine')"), [[null]]);
}

main().finally(() => connection.close());
