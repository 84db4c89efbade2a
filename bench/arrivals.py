"""Draws when rows arrive and which categories they fall in. The domains give them meaning.

Each entity, period and category has a log-normal rate: a long-tailed base, the entity's taste,
seasons and a drift of the category's own, and noise by week, day and hour. Counts are Poisson
around it, so they are overdispersed at every level.
"""

import math
from dataclasses import dataclass

from log import DAY, HOUR, WEEK, seconds

ROWS_AT_ONCE = 1_000_000
# Reports of one event come together, so even small counts have this much more variance than their
# mean. New York's elevator complaints show about as much.
CLUMPING = 0.5


@dataclass(frozen=True)
class Category:
    name: str
    size: int
    skew: float = 1.0  # the exponent of its Zipf law
    noise: float = 0.1  # standard deviation of the log rate from day to day


def sizes_between(largest, smallest, entities):
    """Rows a week for each entity, falling by a power law."""
    exponent = math.log(largest / smallest) / math.log(max(entities, 2))
    return [largest / rank**exponent for rank in range(1, entities + 1)]


def _swing(name, keys, noise, step):
    """SQL for the log of a rate's movement over time, drawn separately for each `keys`."""
    terms = [
        f"{noise} * normal(hash('{name} day', {keys}, day))",
        f"{noise * 0.6} * normal(hash('{name} week', {keys}, day // 7))",
        f"0.08 * sin(day / 30 + 7 * uniform(hash('{name} drift', {keys})))",
    ]
    if step == HOUR:
        terms.append(f"{noise * 0.7} * normal(hash('{name} hour', {keys}, period))")
    return " + ".join(terms)


def _weigh(db, category, step):
    """Makes a table in which each value owns a stretch of [cell, cell + 1), by its rate."""
    name = category.name
    total = sum(rank**-category.skew for rank in range(1, category.size + 1))
    hourly = f"0.3 * cos((hour(start) / 24 + uniform(hash('{name} peak', value))) * 2 * pi())"
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE {name}_weights AS
        WITH rates AS (
            SELECT cell, value, (value + 1) ** -{category.skew} / {total} AS share,
                ln(1 + {CLUMPING} / (share * weekly * {step / WEEK})) AS clumping,
                share * exp(
                sqrt(clumping) * normal(hash('{name} clump', cell, value)) - clumping / 2
                + 0.3 * normal(hash('{name} taste', entity, value))
                + 0.3 * (isodow(start) > 5)::INT * normal(hash('{name} weekend', value))
                + 0.05 * normal(hash('{name} weekday', value, isodow(start)))
                + 0.03 * normal(hash('{name} everywhere', value, day))
                + {hourly if step == HOUR else 0}
                + {_swing(name, "entity, value", category.noise, step)}) AS rate
            FROM cells, range({category.size}) AS _(value))
        SELECT cell, value, sum(rate) OVER (PARTITION BY cell) AS total,
            cell + coalesce(sum(rate) OVER earlier, 0) / total AS position
        FROM rates WINDOW earlier AS (
            PARTITION BY cell ORDER BY value ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)""")


def _arrivals(categories, step, weekend):
    lead = categories[0].name
    daily = "0.5 * cos((hour(start) - 14 - entity % 5) * pi() / 12)"
    offset = "uniform(hash('offset', _id))"
    if step == DAY:
        peak = f"10 + 9 * uniform(hash('peak', {lead}.value))"
        offset = f"""CASE WHEN uniform(hash('any hour', _id)) < 0.15 THEN {offset}
            ELSE (48 + {peak} + 3.5 * normal(hash('hour', _id))) % 24 / 24 END"""
    joins = "\n".join(
        f"ASOF JOIN {c.name}_weights AS {c.name}"
        f" ON drawn.cell + uniform(hash('{c.name}', _id)) >= {c.name}.position"
        for c in categories
    )
    # The count is a Cornish-Fisher approximation of a Poisson draw.
    return f"""
        WITH rates AS (
            SELECT cells.*, normal(hash('count', cell)) AS z,
                weekly * {step / WEEK} * total * if(isodow(start) > 5, {weekend}, 1) * exp(
                    {daily if step == HOUR else 0} + 0.03 * normal(hash('everywhere', day))
                    + {_swing("entity", "entity", 0.07, step)}) AS rate
            FROM cells JOIN {lead}_weights USING (cell) WHERE value = 0),
        drawn AS (
            SELECT cell, entity, day, start, hash(cell, unnest(range(
                greatest(0, round(rate + sqrt(rate) * z + (z * z - 1) / 6))::BIGINT))) AS _id
            FROM rates)
        SELECT _id, entity, day,
            start + to_seconds(floor(({offset}) * {seconds(step)})) AS moment,
            {", ".join(f"{c.name}.value AS {c.name}" for c in categories)}
        FROM drawn {joins}"""


def draw(db, columns, *, sizes, categories, first, end, step=DAY, weekend=0.7):
    """Creates `events` by selecting `columns` from each arrival between `first` and `end`.

    An arrival has `_id`, `moment`, and numbers from 0 for `entity`, `day` and each category.
    """
    periods = math.ceil((end - first) / step)
    batch = max(1, int(ROWS_AT_ONCE / (sum(sizes) * (step / WEEK))))
    for low in range(0, periods, batch):
        db.execute(f"""
            CREATE OR REPLACE TEMP TABLE cells AS
            SELECT period * {len(sizes)} + entity AS cell, entity, weekly, period,
                period // {DAY // step} AS day,
                TIMESTAMP '{first}' + to_seconds(period * {seconds(step)}) AS start
            FROM (SELECT unnest(range({len(sizes)})) AS entity, unnest({sizes})::DOUBLE AS weekly),
                range({low}, {min(low + batch, periods)}) AS _(period)""")
        for category in categories:
            _weigh(db, category, step)
        db.execute(f"""
            {"INSERT INTO events" if low else "CREATE TABLE events AS"}
            SELECT _id, {columns} FROM ({_arrivals(categories, step, weekend)})
            WHERE moment < TIMESTAMP '{end}' ORDER BY moment""")
