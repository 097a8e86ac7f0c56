// postgres.js creates a table, writes, and hears the trigger's notification.
const assert = require("assert");
const loaded = require("postgres");

const postgres = loaded.default ?? loaded;
const sql = postgres(`postgresql://tester@127.0.0.1:${process.argv[2]}/master`, {
  target_session_attrs: "read-write",
});

async function main() {
  await sql`CREATE TABLE jobs (id serial PRIMARY KEY, name text, tags text[], body jsonb, at timestamptz)`;
  await sql`CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM pg_notify('jobs', NEW.name); RETURN NULL; END $$`;
  await sql`CREATE TRIGGER tell AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION tell()`;
  let hear;
  const heard = new Promise((resolve) => (hear = resolve));
  await sql.listen("jobs", hear);
  const job = { name: "a", tags: ["x", "y z"], body: { n: 1 }, at: new Date(0) };
  await sql.begin((sql) => sql`INSERT INTO jobs ${sql(job)}`);
  assert.strictEqual(await heard, "a");
  assert.deepStrictEqual([...(await sql`SELECT * FROM jobs WHERE id = ANY(${[1, 2]})`)], [{ id: 1, ...job }]);
  await sql.end();
}

main();
