"""One change in one entity, which a scan should report once."""

from dataclasses import dataclass
from datetime import datetime

from log import Measure


@dataclass
class Incident:
    kind: str
    entity: str | None
    segment: dict  # {} is the whole entity
    measure: Measure | None  # None is the count of rows
    rises: bool
    start: datetime
    end: datetime  # exclusive
    shared: bool = False
    evidence: object = None  # a clarity.Evidence, once the incident is in the data

    @property
    def clear(self):
        return self.evidence.is_clear(self.rises)

    def __str__(self):
        measure = f"{self.measure.kind}({self.measure.columns[0]})" if self.measure else "count"
        return (
            f"{self.kind} in {self.entity!r}: {measure} {'up' if self.rises else 'down'} for "
            f"{self.segment}, {self.start:%F %H:%M} up to {self.end:%F %H:%M}; {self.evidence}"
        )
