"""One trial scans a table as it is, plants incidents in it, and scans it again."""

import zlib
from dataclasses import dataclass
from datetime import datetime

import clarity
import planting
import runner
from generator import generate
from real_tables import known_in_each_entity
from scenarios import IN_REAL_TABLES
from scoring import Score, score


@dataclass
class Trial:
    name: str
    real: bool
    entities: int
    unplanted: Score
    planted: Score


def generated_trial(program, scenario, seed, folder):
    seed = zlib.crc32(f"{seed} {scenario.name}".encode())
    log = generate(scenario.domain, seed, **scenario.options)
    planting.plant_earlier(log, scenario.earlier, seed)
    entities = len(clarity.entity_sizes(log))
    quiet = score(log, runner.scan(program, log, log.write(folder / scenario.name / "quiet")))
    if scenario.shared:
        planting.plant_shared(log, scenario.shared, seed)
    planting.plant(log, scenario.kinds, seed, per_entity=scenario.per_entity)
    scan = runner.scan(program, log, log.write(folder / scenario.name / "planted"))
    return Trial(scenario.name, False, entities, quiet, score(log, scan, log.incidents))


def real_trial(program, table, end, seed, folder):
    name = f"{table.label}-{end:%F}"
    log = table.load(seed, end)
    entities = len(clarity.entity_sizes(log))
    before = runner.scan(program, log, table.path, until=True)
    planting.plant(log, IN_REAL_TABLES, f"{seed} {name}")
    scan = runner.scan(program, log, log.write(folder / name), until=True)
    return Trial(name, True, entities, score(log, before), score(log, scan, log.incidents, before))


def known_scores(program, table):
    """A Score for each incident that the table really holds."""
    for end, incident in table.known:
        log = table.load(0, datetime.fromisoformat(end))
        scan = runner.scan(program, log, table.path, until=True)
        yield score(log, scan, known_in_each_entity(log, incident))
