"""Changes to the rows that a condition selects within a span. They suit any table."""

from clarity import CYCLES
from log import literal, seconds


def _chance(salt, probability, keys="_id"):
    return f"uniform(hash({literal(salt)}, {keys})) < {probability}"


def _donors(log, where, start, end):
    """SQL for past rows that fall in the span when moved on by `back` whole cycles."""
    moved = f"{log.schema.time} + to_seconds(back * {seconds(log.cycle)})"
    return f"""(FROM events WHERE {where} AND {log.between(start - CYCLES * log.cycle, end)}),
        range(1, {CYCLES + 1}) AS _(back)
        WHERE {moved} >= TIMESTAMP '{start}' AND {moved} < TIMESTAMP '{end}'"""


def add_rows(log, where, start, end, salt, *, times=None, rows=None, labels=None):
    """Adds about `rows` rows, or `times` the usual number, with `labels` written over them.

    They are copies of rows from past cycles, which keeps the segment's seasons and correlations
    without repeating any value inside the span.
    """
    donors = _donors(log, where, start, end)
    if rows is None:
        probability = times / CYCLES
    else:
        probability = rows / max(1, log.rows(f"SELECT count(*) FROM {donors}")[0][0])
    changes = [f"hash(_id, back, {literal(salt)}) AS _id"]
    changes += [
        f"{time} + to_seconds(back * {seconds(log.cycle)}) AS {time}"
        for time in (log.schema.time, *log.schema.other_times)
    ]
    changes += [f"{literal(label)} AS {column}" for column, label in (labels or {}).items()]
    log.db.execute(f"""
        INSERT INTO events SELECT * EXCLUDE (back) REPLACE ({", ".join(changes)})
        FROM {donors} AND {_chance(salt, probability, "_id, back")}""")


def remove_rows(log, where, start, end, salt, share):
    """Returns how many rows went."""
    return log.rows(f"""
        DELETE FROM events
        WHERE {where} AND {log.between(start, end)} AND {_chance(salt, share)}""")[0][0]


def change_measure(log, where, start, end, salt, measure, size):
    """`size` is the share of rows hit for a rate or null share, and otherwise a factor."""
    time = log.schema.time

    def changed(column):
        if measure.kind == "rate":
            return "true"
        if measure.kind == "null_share":
            return "NULL"
        if measure.kind == "duration":
            return f"{time} + to_seconds(round((epoch({column}) - epoch({time})) * {size}))"
        value = f"{column}::DOUBLE "
        value += f"+ {measure.step * (size - 1)}" if measure.step else f"* {size}"
        if measure.ceiling:
            value = f"if({value} > {measure.ceiling}, {measure.ceiling}, {value})"
        return f"round({value}, 2)"

    share = size if measure.kind in ("rate", "null_share") else 1
    log.db.execute(f"""
        UPDATE events SET {", ".join(f"{c} = {changed(c)}" for c in measure.columns)}
        WHERE {where} AND {log.between(start, end)} AND {_chance(salt, share)}""")
