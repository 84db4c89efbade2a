"""The benchmark's generator is seeded, and what it says it planted is in the file."""

from datetime import timedelta

import duckdb
import pytest

import matching
from generator import generate
from log import selects
from planting import plant, plant_shared


def small_shop(seed=1):
    return generate("shop", seed, entities=2, weekly_rows=(2500, 1500), days=70)


def in_file(path, log, incident, aggregate, weeks_ago=0, segment=None):
    start, end = (time - timedelta(weeks=weeks_ago) for time in (incident.start, incident.end))
    return duckdb.execute(f"""
        SELECT {aggregate} FROM '{path}'
        WHERE {log.of_entity(incident.entity)} AND {log.between(start, end)}
            AND {selects(incident.segment if segment is None else segment)}""").fetchone()[0]


def test_a_seed_fixes_the_rows_and_the_incidents(tmp_path):
    def contents(seed, folder):
        log = small_shop(seed)
        incidents = [str(incident) for incident in plant(log, ["burst", "mean"], seed)]
        path = log.write(tmp_path / folder)
        return incidents, duckdb.execute(f"SELECT sum(hash(t)) FROM '{path}' t").fetchone()

    assert contents(1, "first") == contents(1, "again") != contents(8, "other")


@pytest.mark.parametrize(
    ("kind", "aggregate"),
    [
        ("burst", "count(*)"),
        ("new", "count(*)"),
        ("gone", "count(*)"),
        ("zero", "count(*)"),
        ("hotspot", "count(*)"),
        ("mean", "avg(amount)"),
        ("rate", "avg(cancelled::INT)"),
        ("null_share", "avg((weight_kg IS NULL)::INT)"),
    ],
)
def test_a_planted_incident_is_in_the_file(tmp_path, kind, aggregate):
    log = small_shop()
    [incident] = plant(log, [kind])
    path = log.write(tmp_path)
    now, before = (in_file(path, log, incident, aggregate, weeks) for weeks in (0, 1))
    assert incident.clear
    assert now == pytest.approx(incident.evidence.observed)
    assert now > 1.4 * before if incident.rises else now == 0 < before


def test_a_mix_shift_holds_the_total(tmp_path):
    log = small_shop()
    quiet = log.write(tmp_path / "quiet")
    [incident] = plant(log, ["mix_shift"])
    paths = (quiet, log.write(tmp_path / "planted"))
    total, new_total = (in_file(path, log, incident, "count(*)", segment={}) for path in paths)
    part, new_part = (in_file(path, log, incident, "count(*)") for path in paths)
    assert new_total == pytest.approx(total, rel=0.05)
    assert new_part < part / 2


def test_a_shared_change_reaches_every_entity():
    incidents = plant_shared(small_shop(), "burst")
    assert len({incident.entity for incident in incidents}) == 2
    assert all(i.evidence.observed > 2 * i.evidence.usual for i in incidents)


def test_nothing_closes_after_extraction(tmp_path):
    log = generate("city", entities=2, weekly_rows=(500, 300), days=28)
    latest, open_now, open_before = duckdb.execute(f"""
        SELECT max(closed_at),
            avg((status = 'Open')::INT) FILTER (created_at >= '{log.start}'),
            avg((status = 'Open')::INT) FILTER (created_at < '{log.start}')
        FROM '{log.write(tmp_path)}'""").fetchone()
    assert latest < log.extracted
    assert open_now > 2 * open_before


def test_only_the_right_finding_tells_an_incident():
    log = small_shop()
    [incident] = plant(log, ["burst"])
    day = f"{incident.start:%F}"
    right = {"entity": incident.entity, "kind": "rise", "measure": "count"}
    right |= {"segment": incident.segment, "start": day, "end": day}
    assert matching.tells(log, right, incident)
    for wrong in (
        {"entity": None},
        {"kind": "drop"},
        {"measure": "amount"},
        {"segment": {}},
        {"start": f"{incident.end:%F}", "end": f"{incident.end:%F}"},
    ):
        assert not matching.tells(log, right | wrong, incident)
