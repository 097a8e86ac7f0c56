// knex creates a table, writes and reads.
const assert = require("assert");
const knex = require("knex")({
  client: "pg",
  connection: `postgresql://tester@127.0.0.1:${process.argv[2]}/master`,
});

async function main() {
  assert.strictEqual(await knex.schema.hasTable("jobs"), false);
  await knex.schema.createTable("jobs", (table) => {
    table.increments();
    table.string("name").unique();
    table.enu("state", ["new", "done"]).defaultTo("new");
    table.timestamps(true, true);
  });
  assert.strictEqual(await knex.schema.hasColumn("jobs", "state"), true);
  await knex("jobs").insert({ name: "a" }).onConflict("name").merge();
  assert.deepStrictEqual(await knex("jobs").select("id", "state"), [{ id: 1, state: "new" }]);
  await knex.destroy();
}

main();
