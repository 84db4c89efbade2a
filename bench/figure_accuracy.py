"""Measures how well smew tells right figures from wrong ones.

Each file in bench/sentences holds model-written, model-labelled answers on the flights example.
Right figures are marked ⟦so⟧, and the names of their rows ⟪so⟫. A stand-in model runs each case's
queries through the real binary, and gives each answer as it is and with seeded corruptions.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from stand_in_model import StandInModel, sql  # noqa: E402

FIGURE = re.compile(r"⟦(.*?)⟧")
NAME = re.compile(r"⟪(.*?)⟫")
NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


@dataclass
class Trial:
    kind: str  # "right", or the corruption
    marked: str
    original: str
    figures: list | None = None
    flagged: list | None = None

    @property
    def text(self):
        return re.sub("[⟦⟧⟪⟫]", "", self.marked)


def written_like(value, model):
    decimals = len(model.partition(".")[2])
    return f"{value:{',' if ',' in model else ''}.{decimals}f}"


def change_digit(number, rng):
    # A trailing zero may be a rounding, so changing it could make the figure more exact.
    digits = number if "." in number else number.rstrip("0,")
    place = rng.choice([i for i, c in enumerate(digits) if c.isdigit()] or [0])
    others = [d for d in "0123456789"[place == 0 :] if d != number[place]]
    return number[:place] + rng.choice(others) + number[place + 1 :]


def change_scale(number, rng):
    value = float(number.replace(",", "")) * rng.choice([0.01, 0.1, 10, 100, 1000])
    return f"{value:,.4f}".rstrip("0").rstrip(".") if value else "10"


def invent(number, rng):
    value = float(number.replace(",", ""))
    while True:
        factor = rng.choice([rng.uniform(0.3, 0.85), rng.uniform(1.2, 3)])
        invented = written_like(max(value, 2) * factor, number)
        if invented != number:
            return invented


def corrupt_number(marked, change, rng):
    figures = [f for f in FIGURE.finditer(marked) if NUMBER.search(f[1])]
    if not figures:
        return None
    figure = rng.choice(figures)
    changed = NUMBER.sub(lambda n: change(n[0], rng), figure[1], count=1)
    return marked[: figure.start(1)] + changed + marked[figure.end(1) :]


def shape(name):
    """Names are swapped only with their own kind: a code with a code, a date with a date."""
    return re.sub(r"\d+", "9", re.sub(r"[A-Z][a-z]+", "Aa", re.sub(r"[A-Z](?![a-z])", "A", name)))


def swap_names(marked, rng):
    names = sorted(set(NAME.findall(marked)))
    pairs = [(a, b) for a in names for b in names if a < b and shape(a) == shape(b)]
    # Names that share one figure, as in a tie, can be swapped without making it wrong.
    if not pairs or len({f for f in FIGURE.findall(marked) if NUMBER.search(f)}) < 2:
        return None
    a, b = rng.choice(pairs)
    return NAME.sub(lambda n: "⟪" + {a: b, b: a}.get(n[1], n[1]) + "⟫", marked)


def make_trials(case, rng):
    for marked in case["sentences"]:
        yield Trial("right", marked, marked)
        corruptions = {
            "digit changed": corrupt_number(marked, change_digit, rng),
            "labels swapped": swap_names(marked, rng),
            "wrong scale": corrupt_number(marked, change_scale, rng),
            "invented value": corrupt_number(marked, invent, rng),
        }
        yield from (Trial(kind, text, marked) for kind, text in corruptions.items() if text)


def run_case(program, model, case, trials, folder):
    """One run, with an entity for each trial, named in letters so that it is no figure."""
    names = ["t" + "".join(chr(97 + int(d)) for d in str(i)) for i in range(len(trials))]
    answers = {name: trial.text for name, trial in zip(names, trials, strict=True)}
    model.script(lambda r: answers[r.prompt.split()[-1]] if r.turn else sql(*case["queries"]))
    data = ROOT / "examples" / "flights"
    settings = {
        "sources": {name: str(data / f"{name}.parquet") for name in ("flights", "weather")},
        "for_each": names,
        "prompt": case["question"] + " {{entity}}",
        "max_requests": 2,
        "budget_usd": 1000,
    }
    mission = folder / "mission.md"
    mission.write_text(f"---\n{json.dumps(settings, ensure_ascii=False)}\n---\nAnswer.\n")
    environment = os.environ | model.env | {"SMEW_HOME": str(folder)}
    done = subprocess.run([program, "run", mission, "--json"], env=environment, capture_output=True)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr.decode())
    for trial, brief in zip(trials, json.loads(done.stdout)["briefs"], strict=True):
        assert brief["status"] == "ok", brief
        trial.figures = brief["figures"]
        trial.flagged = [f for f in brief["figures"] if f["status"] != "traced"]


def measure(program, cases, seed):
    rng, trials, model = random.Random(seed), [], StandInModel()
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            own = list(make_trials(case, rng))
            run_case(program, model, case, own, Path(folder))
            model.requests.clear()
            trials += own
    model.stop()
    return trials


def score(trials):
    """Returns the right figures, those flagged, and for each corruption its trials and catches."""
    right = [t for t in trials if t.kind == "right"]
    figures = sum(bool(NUMBER.search(f)) for t in right for f in FIGURE.findall(t.marked))
    false_flags = {t.marked: Counter(f["text"] for f in t.flagged) for t in right}
    tried, caught, missed = Counter(), Counter(), []
    for trial in (t for t in trials if t.kind != "right"):
        # A flag that the right answer gets too is no catch.
        is_caught = bool(Counter(f["text"] for f in trial.flagged) - false_flags[trial.original])
        tried[trial.kind] += 1
        caught[trial.kind] += is_caught
        missed += [] if is_caught else [trial]
    return figures, sum(len(t.flagged) for t in right), tried, caught, missed


def report(name, trials, verbose):
    figures, flagged, tried, caught, missed = score(trials)
    sentences = [t for t in trials if t.kind == "right"]
    for trial in sentences if verbose else []:
        for figure in trial.flagged:
            print(f"FLAGGED {figure['text']} ({figure.get('reason')}) in {trial.text!r}")
    for trial in missed if verbose else []:
        print(f"MISSED {trial.kind}: {trial.text!r}")
        for figure in trial.figures:
            if figure["text"] not in re.sub("[⟦⟧]", "", trial.original) and "cells" in figure:
                cells = [(c["column"], c["value"]) for c in figure["cells"][:3]]
                print(f"    {figure['text']} passed as {figure['operation']} of {cells}")
    print(f"{name}: {len(sentences)} answers")
    print(f"  right figures flagged  {flagged}/{figures}  {flagged / figures:.1%}  (at most 2%)")
    for kind in tried:
        print(f"  {kind:22} {caught[kind]}/{tried[kind]}  {caught[kind] / tried[kind]:.1%}")
    share = caught.total() / tried.total()
    print(f"  corruptions flagged    {caught.total()}/{tried.total()}  {share:.1%}  (at least 98%)")
    return flagged / figures <= 0.02 and share >= 0.98


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: all of bench/sentences")
    parser.add_argument("--smew", type=Path, default=ROOT / "build" / "smew")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list each mistake")
    arguments = parser.parse_args()
    met = True
    for path in arguments.files or sorted((ROOT / "bench" / "sentences").glob("*.json")):
        trials = measure(arguments.smew, json.loads(path.read_text()), arguments.seed)
        met &= report(path.stem, trials, arguments.verbose)
    sys.exit(not met)


if __name__ == "__main__":
    main()
