"""100 connections share 10,000 messages, and some are killed with messages in hand."""

import asyncio
import random

import asyncpg
from wire_kit import BEGIN_DIALOG

CONNECTIONS, DIALOGS, MESSAGES_EACH = 100, 125, 80
KILL_CHANCE = 0.1

SEND_ALL = f"""{BEGIN_DIALOG}
DECLARE @n int = 0;
WHILE @n < {MESSAGES_EACH} BEGIN
    SEND ON CONVERSATION @h (CAST(CONCAT($1, ' ', @n) AS varchar(9)));
    SET @n += 1;
END"""
TAKE = "WAITFOR (RECEIVE TOP ($1) message_body FROM Inbox)"
RECORD = "INSERT done (dialog, number) VALUES ($1, $2)"


class Crowd:
    def __init__(self, url):
        self.url = url
        self.random = random.Random(6)
        self.left = DIALOGS * MESSAGES_EACH
        self.finished = asyncio.Event()
        self.kills = 0
        self.committers = set()

    async def read(self, reader):
        while True:
            connection = await asyncpg.connect(self.url)
            try:
                while await self._take_some(connection):
                    self.committers.add(reader)
            finally:
                connection.terminate()

    async def _take_some(self, connection):
        await connection.execute("BEGIN")
        rows = await connection.fetch(TAKE, self.random.randint(1, 12))
        await connection.executemany(RECORD, [list(map(int, row[0].split())) for row in rows])
        if self.random.random() < KILL_CHANCE:
            self.kills += 1
            connection._transport.abort()  # with no goodbye
            return False
        await connection.execute("COMMIT")
        self.left -= len(rows)
        if self.left <= 0:
            self.finished.set()
        return True

    async def work(self):
        sender = await asyncpg.connect(self.url)
        async with asyncio.timeout(300), asyncio.TaskGroup() as group:
            readers = [group.create_task(self.read(each)) for each in range(CONNECTIONS)]
            waiting = "SELECT COUNT(*) FROM sys.dm_exec_requests WHERE database_id = DB_ID()"
            while await sender.fetchval(waiting) <= CONNECTIONS:
                await asyncio.sleep(0.01)
            await sender.executemany(SEND_ALL, [(str(dialog),) for dialog in range(DIALOGS)])
            await self.finished.wait()
            for reader in readers:
                reader.cancel()
        await sender.close()


def test_every_message_is_committed_once_and_in_order(database):
    database.rows("CREATE TABLE done (id int IDENTITY, dialog int, number int)")
    # Five kills in a row would count as a poison message, and turn the queue off.
    database.rows("ALTER QUEUE Inbox WITH POISON_MESSAGE_HANDLING (STATUS = OFF)")
    crowd = Crowd(database.url)
    asyncio.run(crowd.work())
    committed = {dialog: [] for dialog in range(DIALOGS)}
    for dialog, number in database.rows("SELECT dialog, number FROM done ORDER BY id"):
        committed[dialog].append(number)
    assert committed == {dialog: list(range(MESSAGES_EACH)) for dialog in range(DIALOGS)}
    assert database.rows("SELECT COUNT(*) FROM Inbox") == [(0,)]
    assert crowd.kills > 50
    assert len(crowd.committers) > CONNECTIONS / 2
