"""A table under test: its rows in DuckDB, what they mean, and the window to be scanned."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import duckdb

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)


def literal(value):
    """Any value as SQL text, so that 11201 and "11201" are the same."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "'" + text.replace("'", "''") + "'"


def seconds(span):
    return int(span.total_seconds())


def selects(segment):
    """The SQL condition for {column: value}."""
    terms = [
        f'"{column}" IS NULL'
        if value is None
        else f'"{column}"::VARCHAR IS NOT DISTINCT FROM {literal(value)}'
        for column, value in segment.items()
    ]
    return "(" + (" AND ".join(terms) or "true") + ")"


def connect(seed, database=":memory:"):
    """A connection whose draws are hashes of a key, so threads and row order cannot change them."""
    db = duckdb.connect(str(database))
    db.execute(f"""
        SET enable_progress_bar = false;
        CREATE MACRO uniform(key) AS ((hash(hash(key, {seed})) >> 11)::DOUBLE + 0.5) / 2 ** 53;
        CREATE MACRO normal(key) AS
            sqrt(-2 * ln(uniform(key))) * cos(2 * pi() * uniform(hash(key)));
        CREATE MACRO long_tail(key, size) AS floor((size + 1) ** uniform(key))::INT - 1;
    """)
    return db


@dataclass(frozen=True)
class Measure:
    kind: str  # mean, rate, null_share, or duration (from the log's time to the column)
    columns: tuple[str, ...]  # the first is measured; the others move with it
    step: float = 0  # for a mean near zero: add multiples of this instead of scaling
    ceiling: float | None = None


@dataclass(frozen=True)
class Schema:
    name: str
    time: str
    by: str | None
    dimensions: tuple[str, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()  # dimensions that cross, rather than nest
    open_ended: tuple[tuple[str, ...], ...] = ()  # a column that may gain a value, and its children
    measures: tuple[Measure, ...] = ()
    other_times: tuple[str, ...] = ()
    published: str = "* EXCLUDE (_id)"  # the file's select list; {end} is the extraction time


@dataclass
class Log:
    """The rows are in the table `events`, with a key `_id`, until `write` publishes them."""

    db: duckdb.DuckDBPyConnection
    schema: Schema
    window: str
    end: datetime  # of the window, exclusive
    partial: timedelta = timedelta()  # how far the rows run on past `end`
    incidents: list = field(default_factory=list)

    @property
    def length(self):
        return int(self.window[:-1]) * {"h": HOUR, "d": DAY, "w": WEEK}[self.window[-1]]

    @property
    def start(self):
        return self.end - self.length

    @property
    def step(self):
        return HOUR if self.window.endswith("h") else DAY

    @property
    def cycle(self):
        """The distance between comparable spans: same hours, or same weekdays."""
        return max(self.length, DAY if self.step == HOUR else WEEK)

    @property
    def extracted(self):
        return self.end + self.partial

    def rows(self, query):
        return self.db.execute(query).fetchall()

    def of_entity(self, entity):
        return selects({self.schema.by: entity} if self.schema.by else {})

    def between(self, start, end):
        time = self.schema.time
        return f"({time} >= TIMESTAMP '{start}' AND {time} < TIMESTAMP '{end}')"

    def write(self, folder):
        path = Path(folder) / f"{self.schema.name}.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        columns = self.schema.published.format(end=f"TIMESTAMP '{self.extracted}'")
        self.db.execute(f"""
            COPY (SELECT {columns} FROM (FROM events ORDER BY {self.schema.time}, _id))
            TO {literal(path)} (FORMAT parquet)""")
        return path
