"""Scores a scan against the incidents that were planted."""

import math
from dataclasses import dataclass, field

import duckdb

import matching
from incident import Incident
from runner import Scan


@dataclass
class Score:
    scan: Scan
    told: list[tuple[Incident, dict | None]] = field(default_factory=list)  # with its finding
    extra: list[tuple[str, dict]] = field(default_factory=list)  # findings that tell nothing new
    wrong_sql: list[tuple[dict, str]] = field(default_factory=list)


def score(log, scan, incidents=(), unplanted=None):
    """Gives each incident its best-ranked finding, and a reason to every finding left over.

    A leftover is `background` if the scan `unplanted` gave it too, a `duplicate` if it tells an
    incident again, an `echo` if it shares an incident's rows and dates, and otherwise `false`.
    """
    result, left = Score(scan, wrong_sql=check_sql(scan)), scan.findings
    for incident in incidents:
        finding = next((f for f in left if matching.tells(log, f, incident)), None)
        result.told.append((incident, finding))
        if finding:
            left.remove(finding)
    background = unplanted.findings if unplanted else []
    for finding in left:
        if any(matching.repeats(log, finding, other) for other in background):
            reason = "background"
        elif any(matching.tells(log, finding, incident) for incident in incidents):
            reason = "duplicate"
        elif any(matching.touches(log, finding, incident) for incident in incidents):
            reason = "echo"
        else:
            reason = "false"
        result.extra.append((reason, finding))
    return result


def check_sql(scan):
    """The findings whose SQL does not return their observed value, and what it gave instead."""
    wrong = []
    with duckdb.connect() as db:
        db.execute("SET TimeZone = 'UTC'")
        db.read_parquet(str(scan.path)).create_view(scan.path.stem)
        for finding in scan.findings:
            try:
                rows = db.execute(finding["sql"]).fetchall()
                [(value, *_)] = rows
                if not math.isclose(value, finding["observed"], rel_tol=1e-4, abs_tol=1e-6):
                    wrong.append((finding, f"returned {value}"))
            except duckdb.Error as error:
                wrong.append((finding, str(error)))
            except (TypeError, ValueError):
                wrong.append((finding, f"returned {rows[:3]}"))
    return wrong
