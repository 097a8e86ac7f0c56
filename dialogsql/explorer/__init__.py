"""Runs a script in every order that could matter, and reports the different outcomes.

One run:    `script_run` gives each named session a shell, and `conductor` runs their statements
            one at a time, in the order that a `chooser` picks. `recording` notes the `footprint`
            of each step, and `outcomes` says what came of the run.
The search: `races` finds the pairs of steps that could have gone the other way round, and `search`
            tries each such way, on several cores through `workers`.
The result: `shortening`, `causes` and `report` show it, `tokens` name one order for a replay, and
            `api` is `dialogsql.explore`.
"""
