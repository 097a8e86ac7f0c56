"""Procrastinate installs its schema, and two workers that only NOTIFY wakes do each job once."""

import asyncio
import sys
from collections import Counter

import procrastinate

JOBS = 1000
NEVER = 3600  # seconds between polls, so that nothing but a notification starts a job

done: Counter[int] = Counter()
by_worker: Counter[str] = Counter()


def new_app() -> procrastinate.App:
    url = f"postgresql://tester@127.0.0.1:{sys.argv[1]}/master"
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=url))

    @app.task(name="count", pass_context=True)
    async def count(context: procrastinate.JobContext, number: int) -> None:
        done[number] += 1
        by_worker[str(context.worker_name)] += 1

    return app


async def work(name: str) -> None:
    async with new_app().open_async() as app:
        await app.run_worker_async(
            name=name, fetch_job_polling_interval=NEVER, install_signal_handlers=False
        )


async def main() -> None:
    async with new_app().open_async() as app:
        await app.schema_manager.apply_schema_async()
        workers = [asyncio.create_task(work(name)) for name in ("one", "two")]
        await asyncio.sleep(3)  # until both have found nothing to do, and listen
        for number in range(JOBS):
            await app.tasks["count"].defer_async(number=number)
        query = "SELECT count(*) AS n FROM procrastinate_jobs WHERE status = 'succeeded'"
        while (await app.connector.execute_query_one_async(query))["n"] < JOBS:
            assert not any(each.done() for each in workers), workers
            await asyncio.sleep(0.5)
        for each in workers:
            each.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
    print(f"{len(done)} jobs, done {done.total()} times, by {dict(by_worker)}")
    assert done == Counter(range(JOBS))
    assert len(by_worker) == 2


asyncio.run(main())
