"""Runs `smew scan` with nothing set but the time column, the entity column and the window."""

import json
import os
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from log import DAY

DEFAULT_PROGRAM = Path(__file__).resolve().parent.parent / "build" / "smew"


@dataclass
class Scan:
    path: Path
    command: str
    seconds: float
    output: dict
    error: str | None = None

    @property
    def findings(self):
        """Every finding, with its entity, its rank there and its measure's SQL added."""
        measures = self.output.get("measures", {})
        return [
            finding
            | {
                "entity": entry["entity"],
                "rank": rank,
                "measure_sql": measures.get(finding["measure"], ""),
            }
            for entry in self.output.get("entities", [])
            for rank, finding in enumerate(entry["findings"], 1)
        ]


def scan(program, log, path, *, until=False):
    """`until` is for a table whose rows go on past the log's window."""
    command = [str(program), "scan", str(path), "--time", log.schema.time, "--window", log.window]
    if log.schema.by:
        command += ["--by", log.schema.by]
    if until:
        command += ["--until", f"{log.end - DAY:%F}"]
    command.append("--json")
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"SMEW_HOME": home, "SMEW_MODEL": "", "TZ": "UTC"}
        started = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        result = Scan(path, shlex.join(command), time.perf_counter() - started, {})
    if done.returncode:
        result.error = f"exit status {done.returncode}: {done.stderr.strip()}"
        return result
    try:
        result.output = json.loads(done.stdout)
    except ValueError as error:
        result.error = f"not JSON: {error}"
    return result
