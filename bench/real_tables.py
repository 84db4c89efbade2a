"""Public tables to plant incidents in, their ordinary weeks, and the incidents they really hold."""

import random
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from statistics import median

import clarity
from incident import Incident
from log import DAY, WEEK, Log, Measure, Schema, connect, literal

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "flights" / "flights.parquet"
LEAST_KNOWN_ROWS = 10  # an entity with fewer had no part in a known incident


@dataclass(frozen=True)
class RealTable:
    label: str
    path: Path
    schema: Schema
    ends: tuple[str, str]  # the first and last day that a window may stop before
    known: tuple[tuple[str, Incident], ...] = ()  # each with the day its window stops before

    def load(self, seed, end):
        db = connect(seed)
        db.execute(f"""
            CREATE TABLE events AS
            SELECT hash(file_row_number) AS _id, * EXCLUDE (file_row_number)
            FROM read_parquet({literal(self.path)}, file_row_number = true)""")
        return Log(db, self.schema, "7d", end)

    def ordinary_ends(self, seed, count):
        """Ends of weeks with no known incident and no day whose total is far from usual."""
        query = f"SELECT {self.schema.time}::DATE::TIMESTAMP, count(*) FROM {literal(self.path)}"
        daily = dict(connect(seed).execute(query + " GROUP BY ALL").fetchall())

        def is_ordinary(day):
            past = (daily.get(day - back * WEEK, 0) for back in range(1, clarity.CYCLES + 1))
            usual = median(past)
            return abs(daily.get(day, 0) - usual) <= max(0.2 * usual, 5 * (usual + 1) ** 0.5)

        first, last = map(datetime.fromisoformat, self.ends)
        ends = [first + days * DAY for days in range((last - first).days + 1)]
        random.Random(f"{seed} {self.label}").shuffle(ends)
        chosen = []
        for end in ends:
            if (
                all(is_ordinary(end - back * DAY) for back in range(1, 8))
                and not any(i.start < end and end - WEEK < i.end for _, i in self.known)
                and all(abs(end - other) >= WEEK for other in chosen)
            ):
                chosen.append(end)
            if len(chosen) == count:
                break
        return sorted(chosen)


def known_in_each_entity(log, incident):
    """A known incident as it shows in each entity that had a part in it."""
    incidents = []
    for entity, rows in clarity.entity_sizes(log).items():
        own = replace(incident, entity=entity)
        own.evidence = clarity.examine(log, own, rows)
        if own.evidence.rows >= LEAST_KNOWN_ROWS:
            incidents.append(own)
    return incidents


def _known(name, segment, measure, start, end, window_end):
    span = map(datetime.fromisoformat, (start, end))
    return window_end, Incident(name, None, segment, measure, True, *span)


def _flights(path, ends, cancelled_columns, **schema):
    delay = Measure("mean", ("dep_delay", "arr_delay"), step=45)
    cancelled = Measure("null_share", cancelled_columns)
    return RealTable(
        "flights",
        path,
        Schema(
            "flights",
            time="sched_dep_local",
            by="origin",
            dimensions=("carrier", "dest"),
            pairs=(("carrier", "dest"),),
            open_ended=(("carrier",), ("dest",)),
            measures=(delay, cancelled),
            **schema,
        ),
        ends,
        (
            _known("blizzard", {}, cancelled, "2013-02-08", "2013-02-10", "2013-02-11"),
            _known("delays", {}, delay, "2013-03-08", "2013-03-09", "2013-03-11"),
        ),
    )


def _casework(path):
    covid, utilities = ({"complaint_type": name} for name in ("COVID-19", "Utilities"))
    return RealTable(
        "casework",
        path,
        Schema(
            path.stem,
            time="opendate",
            by="borough",
            dimensions=("complaint_type", "account", "zip"),
            pairs=(("complaint_type", "account"),),
            open_ended=(("complaint_type", "descriptor"),),
            measures=(Measure("duration", ("closedate",)),),
            other_times=("closedate",),
            published="* EXCLUDE (_id) REPLACE (account || row_number() OVER () AS unique_key)",
        ),
        ("2015-06-01", "2020-02-24"),
        (
            _known("COVID-19 week 1", covid, None, "2020-03-16", "2020-03-23", "2020-03-23"),
            _known("COVID-19 week 2", covid, None, "2020-03-23", "2020-03-30", "2020-03-30"),
            _known("Utilities", utilities, None, "2020-08-03", "2020-08-10", "2020-08-10"),
        ),
    )


def _elevators(path):
    return RealTable(
        "elevators",
        path,
        Schema(
            path.stem,
            time="created_date",
            by="borough",
            dimensions=("descriptor", "open_data_channel_type", "community_board", "incident_zip"),
            pairs=(("community_board", "open_data_channel_type"),),
            open_ended=(("descriptor",), ("open_data_channel_type",)),
            measures=(Measure("duration", ("closed_date",)),),
            other_times=("closed_date",),
            published="* EXCLUDE (_id) REPLACE (60000000 + row_number() OVER () AS unique_key)",
        ),
        ("2024-03-18", "2024-12-23"),
    )


def real_tables(folder=None):
    """The three tables in `folder`, or without one the flights that ship with smew."""
    cancelled = ("dep_time", "dep_delay", "arr_delay", "air_time")
    if folder is None:
        return [_flights(EXAMPLE, ("2013-03-17", "2013-04-01"), cancelled)]
    parts = ", ".join(f"{part}(sched_dep_local) AS {part}" for part in ("year", "month", "day"))
    return [
        _flights(
            folder / "nycflights13" / "flights.parquet",
            ("2013-03-18", "2013-12-20"),
            (*cancelled, "arr_time"),
            other_times=("time_hour", "time_hour_utc"),
            published=f"* EXCLUDE (_id) REPLACE ({parts})",
        ),
        _casework(folder / "nyc" / "council_casework.parquet"),
        _elevators(folder / "nyc" / "311_elevator_2024.parquet"),
    ]
