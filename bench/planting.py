"""Chooses where incidents go, plants them, and keeps those that come out clear."""

import random
from dataclasses import replace

import clarity
import edits
from incident import Incident
from kinds import KINDS
from log import selects

ATTEMPTS = 12
LARGEST_SEGMENT = 0.5  # of its entity; more could not be told from the entity as a whole
LARGEST_OVERLAP = 0.35  # of an incident's rows with another's; more would make them one incident
ORDINARY = 3  # spreads from its history, within which a segment is quiet enough to plant in


def plant(log, kinds, seed=1, *, per_entity=3, entity=...):
    """Plants one clear incident of each of `kinds`, skipping any that the table has no room for.

    They are spread over the entities, unless `entity` names one. Returns the new incidents, which
    are also added to `log.incidents`.
    """
    planter, before = _Planter(log, seed), len(log.incidents)
    for kind in kinds:
        for chosen in planter.entities(per_entity) if entity is ... else [entity] * ATTEMPTS:
            if planter.attempt(kind, chosen):
                break
    planter.examine_all()
    return log.incidents[before:]


def plant_shared(log, kind, seed=1):
    """Plants the same change in every entity. It may not be clear in the smaller ones."""
    planter, before = _Planter(log, seed), len(log.incidents)
    largest_first = sorted(planter.sizes, key=planter.sizes.get, reverse=True)
    for attempt in range(2 * ATTEMPTS):
        model = largest_first[len(largest_first) // (2 + attempt // 4)]
        if proposal := planter.propose(kind, model):
            incident, size = proposal
            planter.apply(incident, size, "true")
            log.incidents += [
                replace(incident, kind="shared", entity=entity, shared=True)
                for entity in planter.sizes
            ]
            break
    planter.examine_all()
    return log.incidents[before:]


def plant_earlier(log, count, seed=1):
    """Puts large bursts and outages in the baseline. A scan of the window owes them no finding."""
    planter = _Planter(log, seed)
    for entity in planter.entities(1)[:count]:
        kind = planter.random.choice(
            ["burst", "rise", "gone"] if log.schema.dimensions else ["mean"]
        )
        if proposal := planter.propose(kind, entity):
            planter.apply(*proposal, log.of_entity(entity), planter.random.randint(2, 5))


class _Planter:
    def __init__(self, log, seed):
        self.log = log
        self.random = random.Random(f"{seed} {log.schema.name} {len(log.incidents)}")
        self.sizes = clarity.entity_sizes(log)

    def planted_in(self, entity):
        return [incident for incident in self.log.incidents if incident.entity == entity]

    def entities(self, per_entity):
        """Entities to try in turn: any at first, then the large ones, where most things fit."""
        free = [
            entity
            for entity in self.sizes
            if len(self.planted_in(entity)) < per_entity
            and all(incident.segment for incident in self.planted_in(entity))
        ]
        self.random.shuffle(free)
        largest = sorted(free, key=self.sizes.get, reverse=True)[:3]
        return (free[: ATTEMPTS // 2] + largest * ATTEMPTS)[:ATTEMPTS]

    def span(self, shape):
        """A short span avoids the first period, which a partial last one may push out."""
        log = self.log
        steps = log.length // log.step
        if shape == "whole" or steps < 4:
            return log.start, log.end
        if shape == "tail":
            return log.end - self.random.randint(steps // 2, steps - 2) * log.step, log.end
        length = self.random.randint(max(1, steps // 7), max(2, steps * 2 // 7))
        start = log.start + self.random.randint(1, steps - length) * log.step
        return start, start + length * log.step

    def columns(self, kind):
        schema = self.log.schema
        if kind.segment == "entity" or (
            kind.measure and (not schema.dimensions or self.random.random() < 0.15)
        ):
            return ()
        options = {
            "one": [(column,) for column in schema.dimensions],
            "pair": schema.pairs,
            "open_ended": [family[:1] for family in schema.open_ended],
        }[kind.segment]
        return self.random.choice(options) if options else None

    def propose(self, name, entity):
        """An (incident, size) that is expected to come out clear, or None."""
        kind = KINDS[name]
        measures = [m for m in self.log.schema.measures if m.kind == kind.measure]
        columns = self.columns(kind)
        if columns is None or (kind.measure and not measures):
            return None
        measure = self.random.choice(measures) if kind.measure else None
        size = round(self.random.uniform(*kind.sizes), 2)
        rises = size > 1 or name in ("new", "rate", "null_share")
        span = self.span(self.random.choice(kind.spans))
        segments = clarity.survey(self.log, entity, self.sizes[entity], columns, measure, *span)
        candidates = [
            (segment, evidence)
            for segment, evidence in segments
            if _forecast(name, evidence, size).is_clear(rises)
            and abs(evidence.distance) < ORDINARY
            and _stands_out(name, segment, evidence, size, segments)
        ]
        self.random.shuffle(candidates)
        for segment, _ in candidates[:3]:
            if not any(self.overlap(segment, other) for other in self.planted_in(entity)):
                return Incident(name, entity, segment, measure, rises, *span), size
        return None

    def overlap(self, segment, other):
        log, ours, theirs = self.log, selects(segment), selects(other.segment)
        [(both, smaller)] = log.rows(f"""
            SELECT count_if({ours} AND {theirs}), least(count_if({ours}), count_if({theirs}))
            FROM events WHERE {log.of_entity(other.entity)}
                AND {log.between(log.start - 2 * log.cycle, log.end)}""")
        return (both or 0) > LARGEST_OVERLAP * (smaller or 0)

    def apply(self, incident, size, scope, cycles_ago=0):
        """Edits the rows in `scope`. A new value's incident is given its new segment."""
        log, salt = self.log, self.random.getrandbits(48)
        start, end = (time - cycles_ago * log.cycle for time in (incident.start, incident.end))
        span = (start, log.extracted if end == log.end else end)
        adds = not incident.measure and (incident.rises or incident.kind == "mix_shift")
        for other in self.planted_in(incident.entity):
            if adds and not (other.measure or other.rises):
                # Added rows must not refill a segment that was emptied.
                scope += f" AND NOT ({log.of_entity(other.entity)} AND {selects(other.segment)})"
        where = f"{scope} AND {selects(incident.segment)}"
        if incident.measure:
            edits.change_measure(log, where, *span, salt, incident.measure, size)
        elif incident.kind == "new":
            family = next(f for f in log.schema.open_ended if f[0] in incident.segment)
            labels = dict.fromkeys(family, f"Novel {salt % 10000}")
            edits.add_rows(log, where, *span, salt, times=size, labels=labels)
            incident.segment = {family[0]: labels[family[0]]}
        elif incident.rises:
            edits.add_rows(log, where, *span, salt, times=size - 1)
        else:
            removed = edits.remove_rows(log, where, *span, salt, 1 - size)
            if incident.kind == "mix_shift":
                others = f"{scope} AND NOT {selects(incident.segment)}"
                edits.add_rows(log, others, *span, salt, rows=removed)

    def attempt(self, name, entity):
        proposal = self.propose(name, entity)
        if not proposal:
            return False
        log, (incident, size) = self.log, proposal
        log.db.begin()
        self.apply(incident, size, log.of_entity(entity))
        if name == "repeat":
            self.apply(incident, size, log.of_entity(entity), self.random.randint(2, 4))
        must_be_clear = [incident, *(other for other in self.planted_in(entity) if other.clear)]
        if not all(self.examine(each).is_clear(each.rises) for each in must_be_clear):
            log.db.rollback()
            return False
        log.db.commit()
        incident.evidence = self.examine(incident)
        log.incidents.append(incident)
        return True

    def examine(self, incident):
        return clarity.examine(self.log, incident, self.sizes[incident.entity])

    def examine_all(self):
        """A later incident can move an earlier one, so the last word is the finished data's."""
        for incident in self.log.incidents:
            incident.evidence = self.examine(incident)


def _forecast(name, evidence, size):
    """The evidence as it should be after planting."""
    measure, value = evidence.measure, evidence.observed
    if name == "new":
        return replace(evidence, observed=evidence.usual * size, history=(0,) * clarity.CYCLES)
    if name in ("rate", "null_share"):
        value += (1 - value) * size
        return replace(evidence, observed=value, error=(value * (1 - value) / evidence.rows) ** 0.5)
    if measure and measure.step:
        return replace(evidence, observed=value + measure.step * (size - 1))
    return replace(evidence, observed=value * size, error=evidence.error * max(1, size))


def _stands_out(name, segment, evidence, size, segments):
    """Whether the segment, and not something wider, would be the right way to tell the change."""
    if not segment:
        return True
    share = evidence.rows / max(1, sum(other.rows for _, other in segments))
    if name == "hotspot":
        # Neither dimension alone may double.
        return all(
            evidence.usual * max(size - 1, 3)
            < sum(other.usual for key, other in segments if key[column] == value)
            for column, value in segment.items()
        )
    return (0.12 if name == "mix_shift" else 0) <= share <= LARGEST_SEGMENT
