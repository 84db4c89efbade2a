"""Whether a finding tells an incident: same entity, measure, direction, dates and segment."""

import re
from datetime import datetime

import duckdb

from clarity import CYCLES
from log import selects

SAME_ROWS = 0.8  # the Jaccard index at which two segments count as one


def _mentions(sql, column):
    return re.search(rf"\b{re.escape(column)}\b", sql) is not None


def _same_measure(log, finding, measure):
    if measure is None or finding["measure"] == "count":
        return measure is None and finding["measure"] == "count"
    sql = finding["measure_sql"]
    if not any(_mentions(sql, column) for column in measure.columns):
        return False
    if measure.kind == "duration":
        return _mentions(sql, log.schema.time)
    tests_null = re.search(r"\bIS\s+NULL\b", sql, re.IGNORECASE) is not None
    return tests_null == (measure.kind == "null_share")


def rises(finding):
    return finding["kind"] in ("rise", "new")


def _dates(finding):
    return [datetime.fromisoformat(finding[key]).replace(tzinfo=None) for key in ("start", "end")]


def _during(finding, incident):
    start, end = _dates(finding)
    return start < incident.end and end >= incident.start


def _row_counts(log, entity, one, other):
    """Rows in both segments, in the one, and in the other, over the window and its history."""
    one, other = selects(one), selects(other)
    try:
        [counts] = log.rows(f"""
            SELECT count_if({one} AND {other}), count_if({one}), count_if({other}) FROM events
            WHERE {log.of_entity(entity)}
                AND {log.between(log.start - CYCLES * log.cycle, log.extracted)}""")
    except duckdb.BinderException:  # a column made on publishing, such as a date part
        return 0, 0, 0
    return [count or 0 for count in counts]


def _same_segment(log, entity, one, other):
    both, first, second = _row_counts(log, entity, one, other)
    return both > 0 and both >= SAME_ROWS * (first + second - both)


def tells(log, finding, incident):
    return (
        finding["entity"] == incident.entity
        and rises(finding) == incident.rises
        and _same_measure(log, finding, incident.measure)
        and _during(finding, incident)
        and _same_segment(log, incident.entity, finding["segment"], incident.segment)
    )


def touches(log, finding, incident):
    """Whether the finding could be a side effect of the incident, or a wrong account of it."""
    if finding["entity"] != incident.entity or not _during(finding, incident):
        return False
    both, *sizes = _row_counts(log, incident.entity, finding["segment"], incident.segment)
    return incident.kind == "mix_shift" or both > 0.3 * min(sizes)


def repeats(log, finding, other):
    """Whether two scans of the same window made the same finding."""
    (start, end), (other_start, other_end) = _dates(finding), _dates(other)
    return (
        all(finding[key] == other[key] for key in ("entity", "measure"))
        and rises(finding) == rises(other)
        and start <= other_end
        and other_start <= end
        and (
            finding["segment"] == other["segment"]
            or _same_segment(log, finding["entity"], finding["segment"], other["segment"])
        )
    )
