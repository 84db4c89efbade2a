"""Small seeded tables in the plainest styles, made without any of generator.py's machinery."""

import csv
import itertools
import math
import random
from datetime import datetime, timedelta
from types import SimpleNamespace

END = datetime(2024, 4, 1)  # A Monday, so the last week runs from 25 to 31 March.
USUAL_WEEK = (1.1, 1.1, 1.05, 1.05, 1, 0.7, 0.6)
REGIONS = {"north": 120, "south": 80, "east": 50}
DIMENSIONS = {
    "category": {"billing": 0.3, "login": 0.25, "delivery": 0.2, "refund": 0.15, "other": 0.1},
    "channel": {"web": 0.45, "app": 0.33, "phone": 0.22},
}


def poisson(chance, mean):
    if mean > 200:
        return round(chance.gauss(mean, math.sqrt(mean)))
    count, left = 0, mean - chance.expovariate(1)
    while left > 0:
        count, left = count + 1, left - chance.expovariate(1)
    return count


def cells(
    rate=lambda cell: 1,
    seed=1,
    days=63,
    regions=REGIONS,
    dimensions=DIMENSIONS,
    week=USUAL_WEEK,
    noise=0.08,
    end=END,
):
    """Yields each day, region and combination of values, with its gamma-Poisson count.

    `rate` multiplies a cell's mean. A cell's `age` is 0 on the last day.
    """
    chance = random.Random(seed)
    for age, (region, daily) in itertools.product(reversed(range(days)), regions.items()):
        day = end - timedelta(days=age + 1)
        level = daily * week[day.weekday()]
        level *= chance.gammavariate(noise**-2, noise**2) if noise else 1
        for pairs in itertools.product(*(shares.items() for shares in dimensions.values())):
            values = dict(zip(dimensions, (value for value, _ in pairs), strict=True))
            cell = SimpleNamespace(day=day, age=age, region=region, **values)
            mean = level * math.prod(share for _, share in pairs) * rate(cell)
            yield cell, poisson(chance, mean)


def events(rate=lambda cell: 1, more=lambda row, chance: {}, seed=2, **shape):
    """One row for each event. `more` adds columns to a row, or replaces some."""
    chance = random.Random(f"rows {seed}")
    rows = []
    for cell, count in cells(rate, seed, **shape):
        values = {key: value for key, value in vars(cell).items() if key not in ("day", "age")}
        for _ in range(count):
            row = {"at": cell.day + timedelta(seconds=chance.randrange(86400))} | values
            rows.append(row | more(SimpleNamespace(age=cell.age, **row), chance))
    return rows


def readings(hours, shift=lambda host, minutes_ago: 0, hosts=("a",), seed=1, memory=0.7, swing=10):
    """One cpu value a minute for each host, with a daily cycle and noise that lingers."""
    chance = random.Random(seed)
    rows = []
    for host in hosts:
        drift = 0
        for ago in reversed(range(hours * 60)):
            drift = memory * drift + chance.gauss(0, 3 * math.sqrt(1 - memory**2))
            cpu = 35 + swing * math.sin(ago * math.tau / 1440) + drift + shift(host, ago)
            rows.append(
                {"at": END - timedelta(minutes=ago + 1), "host": host, "cpu": round(cpu, 1)}
            )
    return rows


def write_csv(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path
