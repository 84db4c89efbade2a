"""The rule for what a careful analyst would call clear. It reads the data and nothing else.

A segment's value over an incident's dates is set against the same span in each of the 8 cycles
before it: the same weekdays, or for hour windows the same hours. The usual value is their median.
A change is clear when it is all of these:

- Large. A count doubles or halves. A mean or duration moves by a factor of 1.5. A rate or null
  share doubles or halves, and moves by 10 points.
- Worth telling. It involves at least 25 rows, and 2% of the entity's usual rows in a window: rows
  gained or lost for a count, rows measured otherwise.
- Beyond its own history, by 6 spreads. The spread is the standard deviation of the 8 values, and
  never less than the sampling error. Counts are compared as square roots. One past value that is
  itself 6 spreads from the rest is an earlier incident, and is left out.

A duration counts only if it had ended at extraction, and past cycles are cut at the same age.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from log import Measure, seconds, selects

CYCLES = 8
LEAST_CYCLES = 5  # that must have rows, for a measure to be judged
SPREADS = 6
LEAST_ROWS = 25
LEAST_SHARE = 0.02


def _deviation(values):
    mean = sum(values) / len(values)
    return math.sqrt(sum((value - mean) ** 2 for value in values) / (len(values) - 1))


def _distance(value, history, error):
    return (value - median(history)) / max(_deviation(history), error, 1e-9)


@dataclass(frozen=True)
class Evidence:
    measure: Measure | None
    observed: float
    history: tuple[float, ...]  # most recent first
    rows: int
    error: float  # of a measure's observed value, from sampling alone
    entity_rows: float

    @property
    def usual(self):
        return median(self.history)

    @property
    def distance(self):
        """How many spreads the observed value lies above its history."""
        scale, error = (float, self.error) if self.measure else (math.sqrt, 0.5)
        history = [scale(value) for value in self.history]
        middle = median(history)
        *rest, farthest = sorted(history, key=lambda value: abs(value - middle))
        if abs(_distance(farthest, rest, error)) >= SPREADS:
            history = rest
        return _distance(scale(self.observed), history, error)

    def is_clear(self, rises):
        low, high = sorted((self.observed, self.usual))
        if self.measure is None:
            large, rows = high >= 2 * low, high - low
        elif self.measure.kind in ("rate", "null_share"):
            large, rows = high >= 2 * low and high - low >= 0.1, self.rows
        else:
            large, rows = high - low >= 0.5 * abs(low), self.rows
        return (
            large
            and rows >= max(LEAST_ROWS, LEAST_SHARE * self.entity_rows)
            and (self.distance if rises else -self.distance) >= SPREADS
        )

    def __str__(self):
        history = " ".join(f"{value:.4g}" for value in self.history)
        return (
            f"{self.observed:.4g} against {self.usual:.4g} ({self.distance:+.1f} spreads, "
            f"{self.rows} rows, entity usually {self.entity_rows:.0f}; before: {history})"
        )


def _value(log, measure):
    if measure is None:
        return "1"
    column = measure.columns[0]
    known = f"{column} + to_seconds(back * {seconds(log.cycle)}) < TIMESTAMP '{log.extracted}'"
    return {
        "mean": column,
        "rate": f"{column}::INT",
        "null_share": f"({column} IS NULL)::INT",
        "duration": f"if({known}, (epoch({column}) - epoch({log.schema.time})) / 3600, NULL)",
    }[measure.kind]


def _spans(log, start, end):
    """SQL for the rows of a span and of its past cycles, numbered by `back`."""
    cycle, ahead = seconds(log.cycle), f"epoch(TIMESTAMP '{start}') - epoch({log.schema.time})"
    return f"""(
        SELECT *, ceil(({ahead}) / {cycle})::BIGINT AS back FROM events
        WHERE {log.between(start - CYCLES * log.cycle, end)}
            AND back * {cycle} - ({ahead}) < {seconds(end - start)})"""


def entity_sizes(log):
    """The usual rows in a window, for each entity that has any."""
    counts = defaultdict(lambda: [0] * CYCLES)
    for entity, back, rows in log.rows(f"""
            SELECT {log.schema.by or "NULL"}::VARCHAR, back, count(*)
            FROM {_spans(log, log.start, log.end)} WHERE back > 0 GROUP BY ALL ORDER BY ALL"""):
        counts[entity][back - 1] = rows
    return {entity: median(history) for entity, history in counts.items() if median(history)}


def survey(log, entity, entity_rows, columns, measure, start, end, within="true"):
    """A (segment, Evidence) for each value of `columns` that has enough history to judge."""
    value = _value(log, measure)
    cells = defaultdict(dict)
    for *key, back, rows, mean, deviation in log.rows(f"""
            SELECT {"".join(f"{column}, " for column in columns)} back,
                count({value}), avg({value}), coalesce(stddev({value}), 0)
            FROM {_spans(log, start, end)} WHERE {log.of_entity(entity)} AND {within}
            GROUP BY ALL HAVING count({value}) > 0 ORDER BY ALL"""):
        cells[tuple(key)][back] = (rows, mean, deviation)

    found = []
    for key, cycles in cells.items():
        if measure is None:
            rows, *history = (cycles.get(back, (0,))[0] for back in range(CYCLES + 1))
            observed, error = rows, 0
        elif 0 in cycles and len(cycles) > LEAST_CYCLES:
            rows, observed, deviation = cycles.pop(0)
            _, history, deviations = zip(*cycles.values(), strict=True)
            error = max(deviation, median(deviations)) / math.sqrt(rows)
        else:
            continue
        evidence = Evidence(measure, observed, tuple(history), rows, error, entity_rows)
        found.append((dict(zip(columns, key, strict=True)), evidence))
    return found


def examine(log, incident, entity_rows):
    """The Evidence for an incident, as the data now stands."""
    span, within = (incident.start, incident.end), selects(incident.segment)
    found = survey(log, incident.entity, entity_rows, (), incident.measure, *span, within)
    return found[0][1] if found else Evidence(incident.measure, 0, (0,) * CYCLES, 0, 0, entity_rows)
