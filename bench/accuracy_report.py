"""Prints the accuracy benchmark's tables, and the detail behind each lost point."""

import json
from collections import Counter, defaultdict

from tables import print_table, print_targets


def _share(part, whole):
    return f"{part}/{whole} {part / whole:4.0%}" if whole else "-"


def _tally(trials):
    """An incident that is not clear is owed no finding, but a finding that tells it is right."""
    tally = Counter()
    for trial in trials:
        told = trial.planted.told
        tally.update(reason for reason, _ in trial.planted.extra)
        tally.update(
            entities=trial.entities,
            unplanted=len(trial.unplanted.extra),
            clear=sum(incident.clear for incident, _ in told),
            found=sum(incident.clear for incident, finding in told if finding),
            right=sum(finding is not None for _, finding in told),
            findings=len(trial.planted.scan.findings),
        )
    return tally


def _scenario_row(name, trials):
    tally = _tally(trials)
    row = [name, _share(tally["found"], tally["clear"]), _share(tally["right"], tally["findings"])]
    if trials[0].real:
        row.append(_share(tally["right"], tally["findings"] - tally["background"]))
    row += [tally["duplicate"], tally["echo"], tally["false"]]
    return [*row, f"{tally['unplanted']}/{tally['entities']}"]


def _print_scenarios(title, trials):
    if not trials:
        return
    real = trials[0].real
    header = [title, "recall", "precision", *["less background"] * real]
    header += ["duplicate", "echo", "false", ("unplanted" if real else "quiet") + "/entities"]
    rows = [_scenario_row(trial.name, [trial]) for trial in trials]
    print_table(header, [*rows, _scenario_row("total", trials)])


def _print_kinds(trials):
    kinds = defaultdict(Counter)
    for trial in trials:
        for incident, finding in trial.planted.told:
            if incident.clear:
                kinds[incident.kind][trial.real, finding is not None] += 1
    rows = [
        [kind, *(_share(n[real, True], n[real, True] + n[real, False]) for real in (False, True))]
        for kind, n in sorted(kinds.items())
    ]
    print_table(("recall by kind", "generated", "real"), rows)


def _print_known(known):
    rows = [
        (
            f"{incident.kind}, {incident.entity}",
            f"{incident.evidence.observed:.3g}",
            f"{incident.evidence.usual:.3g}",
            finding["rank"] if finding else "not found",
        )
        for score in known
        for incident, finding in score.told
    ]
    if rows:
        print_table(("known incident", "observed", "usual", "rank"), rows)


def _targets(trials, known):
    def at_least(name, part, whole, target):
        return [(name, _share(part, whole), f">= {target:.0%}", part >= target * whole)] * bool(
            whole
        )

    targets = []
    for label, real in (("generated", False), ("real", True)):
        tally = _tally(trial for trial in trials if trial.real == real)
        judged = tally["findings"] - tally["background"]
        targets += at_least(f"recall, {label}", tally["found"], tally["clear"], 0.95)
        name = f"precision, {label}" + ", less background" * real
        targets += at_least(name, tally["right"], judged, 0.85)
        if not real and tally["entities"]:
            rate = tally["unplanted"] / tally["entities"]
            targets.append(("findings per quiet entity", f"{rate:.3f}", "<= 0.1", rate <= 0.1))

    told = [pair for trial in trials for pair in trial.planted.told]
    shared = [bool(finding.get("shared")) for i, finding in told if finding and i.shared]
    targets += at_least("shared changes said to be shared", sum(shared), len(shared), 0.95)
    top = [bool(finding) and finding["rank"] <= 3 for score in known for _, finding in score.told]
    targets += at_least("known incidents in the top three", sum(top), len(top), 1)
    scores = _scores(trials, known)
    findings = sum(len(score.scan.findings) for score in scores)
    wrong = sum(len(score.wrong_sql) for score in scores)
    targets += at_least("SQL returns the observed value", findings - wrong, findings, 1)
    ran = sum(score.scan.error is None for score in scores)
    return targets + at_least("scans that ran", ran, len(scores), 1)


def _scores(trials, known):
    return [score for trial in trials for score in (trial.unplanted, trial.planted)] + known


def print_summary(trials, known):
    """Returns whether every target was met."""
    for score in _scores(trials, known):
        if score.scan.error:
            print(f"FAILED {score.scan.command}\n  {score.scan.error}\n")
    _print_scenarios("generated", [trial for trial in trials if not trial.real])
    _print_scenarios("real, week before", [trial for trial in trials if trial.real])
    _print_kinds(trials)
    _print_known(known)
    return print_targets(_targets(trials, known))


def _describe(finding):
    return (
        f"{finding['entity']!r} #{finding['rank']}: {finding['kind']} of {finding['measure']} for "
        f"{json.dumps(finding['segment'])}, {finding['start']} to {finding['end']}; "
        f"{finding['observed']} against {finding['expected']}"
        + ", shared"
        * bool(finding.get("shared"))
    )


def _print_faults(title, score, *, known=False, extras=True):
    lines = []
    for incident, finding in score.told:
        missed = finding is None and (known or incident.clear)
        if missed or (known and finding["rank"] > 3):
            lines.append(f"{'MISS' if missed else 'LOW RANK'} {incident}")
            own = [f for f in score.scan.findings if f["entity"] == incident.entity]
            lines += [f"    has {_describe(f)}" for f in own]
        elif finding and incident.shared and not finding.get("shared"):
            lines.append(f"NOT SAID TO BE SHARED {_describe(finding)}")
    for reason, finding in score.extra if extras else []:
        lines.append(f"{reason.upper()} {_describe(finding)}")
        if reason in ("duplicate", "echo"):
            lines += [f"    planted {i}" for i, _ in score.told if i.entity == finding["entity"]]
    lines += [f"WRONG SQL {_describe(f)}\n      {f['sql']}\n      {w}" for f, w in score.wrong_sql]
    if lines:
        chosen = {key: score.scan.output.get(key) for key in ("window", "dimensions", "measures")}
        print(f"== {title}\n$ {score.scan.command}\n{json.dumps(chosen)}")
        print("".join(f"  {line}\n" for line in lines))


def print_details(trials, known):
    for trial in trials:
        _print_faults(f"{trial.name}, unplanted", trial.unplanted, extras=not trial.real)
        _print_faults(f"{trial.name}, planted", trial.planted)
    for score in known:
        _print_faults("known incident", score, known=True, extras=False)
