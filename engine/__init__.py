"""The state of one server, and the rules for changing it. No SQL text, no printing.

Each module imports only those listed before it, so read them in this order:

1. `errors`, `clients`, `clock`, `guids`, `observers`, `footprints`, `predicates`: small parts.
2. `scheduler` and `driver`: which session runs next, and how time passes while all of them wait.
3. `lock_modes`, `deadlocks`, `locks` and `transactions`: who waits for whom, and how a change is
   committed or undone.
4. `indexes` and `listings` find rows by key and in order. `rows` is a table, and `catalog` holds
   named objects. `key_spans` and the package `isolation` have the reads that lock, and snapshots.
5. `databases` and `schema_objects`: where those objects live.
6. `notifications` for LISTEN/NOTIFY, and the package `broker` for Service Broker.
7. `instance` joins the parts into an `Engine`, and `events` lists what it reports.

One import points the other way: a `Database` holds its `broker.directory`.
"""
