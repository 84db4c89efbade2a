"""Seeded, realistic logs with nothing notable in them until something is planted.

log = generate("city", seed=1)
incidents = planting.plant(log, ["burst", "gone"], seed=1)
path = log.write(folder)
"""

from dataclasses import replace
from datetime import datetime, timedelta

from arrivals import sizes_between
from domains import DOMAINS
from log import DAY, HOUR, Log, connect

LAST_MONDAY = datetime(2026, 3, 2)


def generate(
    domain,
    seed=1,
    *,
    window=None,
    days=None,
    entities=None,
    weekly_rows=None,
    end=None,
    partial=timedelta(),
    stray_dates=False,
    database=":memory:",
    **schema_changes,
):
    """Makes a Log of one of DOMAINS, whose own settings fill in for options left out.

    `weekly_rows` is (largest entity, smallest entity). The window stops just before `end`, which
    by default varies with the seed. Rows run on for `partial` more, as an unfinished period.
    Other keywords replace fields of the schema, such as `by=None`.
    """
    spec = DOMAINS[domain]
    window = window or spec.window
    if end is None:
        end = LAST_MONDAY + (seed - 1) % 7 * DAY
        end += (11 + seed % 8) * HOUR if window.endswith("h") else timedelta()
    log = Log(connect(seed, database), replace(spec.schema, **schema_changes), window, end, partial)
    sizes = sizes_between(*(weekly_rows or spec.weekly_rows), entities or spec.entities)
    first = (end - (days or spec.days) * DAY).replace(hour=0, minute=0)
    spec.fill(log.db, sizes, first, log.extracted)
    if stray_dates:
        _add_stray_dates(log)
    return log


def _add_stray_dates(log):
    """Copies four rows to dates that were mistyped, three of them in the future."""
    times = (log.schema.time, *log.schema.other_times)
    for index, days in enumerate((140, 3653, 26000, -20000)):
        moved = ", ".join(f"{time} + to_days({days}) AS {time}" for time in times)
        log.db.execute(f"""
            INSERT INTO events SELECT * REPLACE (hash(_id, 'stray') AS _id, {moved})
            FROM (FROM events ORDER BY _id LIMIT 1 OFFSET {index})""")
