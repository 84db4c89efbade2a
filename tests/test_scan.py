"""What the scan finds, and the traps that it must not fall into.

By design about one quiet entity in twenty gets a finding. So a change to the method can fail a test
here by chance: bench/scan_accuracy.py tells whether it did real harm.
"""

import random
from datetime import timedelta

import pytest

from plain_tables import DIMENSIONS, END, REGIONS, cells, events, readings, write_csv

WEEK = ("2024-03-25", "2024-03-31")


def scan(smew, rows, *flags, by="region"):
    path = write_csv(smew.folder / "t.csv", rows)
    return smew("scan", path, "--time=at", "--json", *([f"--by={by}"] if by else []), *flags).json


def findings(result):
    return [f | {"entity": e["entity"]} for e in result["entities"] for f in e["findings"]]


def gists(result):
    return [(f["entity"], f["kind"], f["measure"], f["segment"]) for f in findings(result)]


def only(smew, result):
    """The one finding, whose SQL must return its observed value."""
    [finding] = findings(result)
    [[value]] = smew.rows(finding["sql"], "t.csv")
    assert float(value) == pytest.approx(finding["observed"])
    return finding


def dates(span):
    return span["start"], span["end"]


def north(factor, ages=range(7), **values):
    """A rate that multiplies the north's cells that have these values."""
    wanted = values | {"region": "north"}
    return lambda c: factor if c.age in ages and wanted.items() <= vars(c).items() else 1


def daily_totals(rate=lambda cell: 1, **shape):
    return [
        {"at": cell.day.date(), "region": cell.region, "orders": count}
        for cell, count in cells(rate, dimensions={}, **shape)
    ]


@pytest.mark.parametrize("days", [20, 35, 63])
@pytest.mark.parametrize(
    ("factor", "ages", "segment", "kind", "span"),
    [
        (3, (2, 3), {"category": "refund"}, "rise", ("2024-03-28", "2024-03-29")),
        (2, range(7), {"category": "login"}, "rise", WEEK),
        (0.3, range(7), {"category": "login"}, "drop", WEEK),
        (0, range(4), {"channel": "app"}, "gone", ("2024-03-28", "2024-03-31")),
        (4, range(7), {"category": "refund", "channel": "app"}, "rise", WEEK),
        (2, range(7), {}, "rise", WEEK),
        (0, range(7), {}, "gone", WEEK),
    ],
    ids=["burst", "rise", "drop", "gone", "hotspot", "surge", "zero"],
)
def test_a_change_in_rows_is_found_once(smew, days, factor, ages, segment, kind, span):
    regions = {"north": 200, "south": 15}
    rows = events(north(factor, ages, **segment), days=days, regions=regions, seed=3)
    result = scan(smew, rows)
    assert gists(result) == [("north", kind, "count", segment)]
    finding = only(smew, result)
    assert dates(result["window"]) == WEEK and dates(finding) == span
    assert finding["observed"] == pytest.approx(factor * finding["expected"], rel=0.35)


def test_a_new_category(smew):
    def rate(cell):
        return cell.category != "recall" or (cell.region == "south" and cell.age < 3)

    dimensions = DIMENSIONS | {"category": DIMENSIONS["category"] | {"recall": 0.15}}
    result = scan(smew, events(rate, dimensions=dimensions))
    assert gists(result) == [("south", "new", "count", {"category": "recall"})]
    assert only(smew, result)["expected"] == 0


def test_a_shift_in_mix_while_the_total_holds(smew):
    falls, rises = north(5 / 22, channel="phone"), north(62 / 45, channel="web")
    result = scan(smew, events(lambda cell: falls(cell) * rises(cell)))
    assert gists(result) == [("north", "drop", "count", {"channel": "phone"})]


def test_a_change_that_all_share_is_said_to_be_shared(smew):
    result = scan(smew, events(lambda c: 5 if c.age == 3 and c.category == "delivery" else 1))
    assert gists(result) == [(r, "rise", "count", {"category": "delivery"}) for r in REGIONS]
    assert all(f["shared"] == {"entities": 3, "of": 3} for f in findings(result))


def test_findings_are_ranked(smew):
    small, large = north(2.5, category="other"), north(3, category="billing")
    result = scan(smew, events(lambda cell: small(cell) * large(cell)))
    assert [f["segment"]["category"] for f in findings(result)] == ["billing", "other"]


def is_hit(row):
    return row.region == "north" and row.category == "refund" and row.age < 7


def closes(row, hours):
    end = row.at + timedelta(seconds=round(hours * 3600))
    return end if end < END else None


@pytest.mark.parametrize(
    ("column", "value", "measure"),
    [
        ("amount", lambda r, c: c.lognormvariate(3 + 0.7 * is_hit(r), 0.6), "avg_amount"),
        ("failed", lambda r, c: c.random() < (0.4 if is_hit(r) else 0.03), "failed_share"),
        (
            "note",
            lambda r, c: None if c.random() < (0.6 if is_hit(r) else 0.05) else f"n{c.random()}",
            "note_null_share",
        ),
        ("end", lambda r, c: closes(r, c.uniform(3, 6) * (1 + is_hit(r))), "hours_to_end"),
    ],
    ids=["mean", "rate", "nulls", "duration"],
)
def test_a_change_in_a_chosen_measure(smew, column, value, measure):
    result = scan(smew, events(more=lambda row, chance: {column: value(row, chance)}))
    assert gists(result) == [("north", "rise", measure, {"category": "refund"})]
    only(smew, result)


@pytest.mark.parametrize(
    ("sql", "kind"),
    [
        ("avg(amount)", "rise"),
        ("sum(amount)", "rise"),
        ("count(*) FILTER (WHERE failed)", "rise"),
        ("count(DISTINCT buyer)", "drop"),
        ("quantile_cont(amount, 0.9)", "rise"),
        ("sum(amount) / count(*) -- a ratio", "rise"),
        ("avg((NOT failed)::int)", "drop"),
    ],
)
def test_a_declared_measure(smew, sql, kind):
    def more(row, chance):
        hit = row.region == "north" and row.age < 7
        return {
            "amount": round(chance.gauss(90 if hit else 50, 10), 2),
            "failed": chance.random() < (0.15 if hit else 0.01),
            "buyer": chance.randrange(15 if hit else 5000),
        }

    result = scan(smew, events(more=more), f"--measure=mine={sql}")
    assert gists(result) == [("north", kind, "mine", {})]
    assert dates(only(smew, result)) == WEEK


@pytest.mark.parametrize(
    "shape",
    [
        {"noise": 0},
        {"noise": 0.3},
        {"week": (1, 1, 1, 1, 1, 0, 0)},
        {"rate": lambda c: 1.12 ** (-c.age / 7)},
        {"rate": lambda c: 1.2 ** (-c.age / 7), "days": 28},
        {"rate": lambda c: 0.85 ** (-c.age / 7) if c.category == "login" else 1},
        {"rate": north(5, range(14, 18), category="refund")},
    ],
    ids=["poisson", "overdispersed", "weekdays", "growth", "short", "decline", "past incident"],
)
def test_the_usual_is_no_finding(smew, shape):
    assert gists(scan(smew, events(**shape))) == []


def test_an_earlier_incident_does_not_hide_the_next(smew):
    result = scan(smew, events(north(3, (2, 3, 16, 17), category="refund")))
    assert gists(result) == [("north", "rise", "count", {"category": "refund"})]


def test_many_quiet_entities_give_few_findings(smew):
    rows = events(regions={f"r{n}": 20 for n in range(50)}, days=35, noise=0.2)
    assert len(findings(scan(smew, rows))) <= 2


def test_nested_columns_tell_one_incident(smew):
    def more(row, chance):
        team = "money" if row.category in ("billing", "refund") else "product"
        return {"team": team, "detail": f"{row.category} {chance.choice('abc')}"}

    result = scan(smew, events(north(3, category="refund"), more))
    assert gists(result) == [("north", "rise", "count", {"category": "refund"})]


def test_a_partial_last_day_is_no_drop(smew):
    result = scan(smew, [row for row in events() if row["at"] < END - timedelta(hours=17)])
    assert gists(result) == [] and "partial" in result["notes"][0]


def test_a_thin_last_day_of_dates_is_no_drop(smew):
    rows = events(lambda c: 1 if c.age else 0.2, lambda row, _: {"at": row.at.date()})
    assert gists(scan(smew, rows)) == []


def test_stray_future_dates_do_not_move_the_window(smew):
    rows = events()
    rows += [rows[0] | {"at": END + timedelta(days)} for days in (40, 30000)]
    assert dates(scan(smew, rows)["window"]) == WEEK


@pytest.mark.parametrize("mean_hours", [6, 48, 200])
@pytest.mark.parametrize(
    "columns",
    [
        lambda end, hours: {"end": end, "status": "done" if end else "pending"},
        lambda end, hours: {"stage": "Z" if end else "A"},
        lambda end, hours: {"took": hours if end else None},
        lambda end, hours: {"ok": bool(end)},
    ],
    ids=["end time", "status", "number", "flag"],
)
def test_unfinished_rows_are_no_finding(smew, columns, mean_hours):
    def more(row, chance):
        hours = round(chance.expovariate(1 / mean_hours), 2)
        return columns(closes(row, hours), hours)

    assert gists(scan(smew, events(more=more, days=42))) == []


def test_a_field_that_breaks_everywhere_is_not_taken_for_unfinished_rows(smew):
    def more(row, chance):
        return {"amount": None if row.age < 2 and chance.random() < 0.9 else chance.gauss(50, 9)}

    result = scan(smew, events(more=more))
    assert gists(result) == [(region, "rise", "amount_null_share", {}) for region in REGIONS]


def test_columns_are_chosen_by_what_they_hold(smew):
    serial = iter(range(10**6))

    def more(row, chance):
        return {
            "id": next(serial),
            "user_id": chance.randrange(10**6),
            "comment": f"text {chance.random()}",
            "latitude": chance.gauss(40, 1),
            "hour": row.at.hour,
            "weekday": row.at.strftime("%a"),
            "zip": 10001 + chance.randrange(30),
            "http": chance.choice([200, 200, 404, 500]),
            "gateway": chance.randrange(1, 5),
            "guests": chance.randrange(1, 5),
            "price": round(chance.uniform(1, 90), 2),
        }

    result = scan(smew, events(more=more))
    assert set(result["dimensions"]) == {"category", "channel", "zip", "http", "gateway"}
    assert set(result["measures"]) == {"avg_guests", "avg_price"}


def test_the_user_overrides_the_choice(smew):
    rows = events(north(3, category="refund"), lambda _, chance: {"price": chance.random()})
    result = scan(smew, rows, "--dimensions=category", "--measure=none", "--where=channel = 'web'")
    assert (result["dimensions"], result["measures"]) == (["category"], {})
    assert "channel = 'web'" in only(smew, result)["sql"]


def test_too_little_history_is_said(smew):
    result = scan(smew, events(north(5), days=12))
    assert gists(result) == [] and "too little history" in result["notes"][0]
    assert "too little history" in smew("scan", "t.csv", "--time=at").out


def test_a_new_entity_is_news_and_a_young_one_is_not_tested(smew):
    born = {"north": 99, "south": 11, "east": 4}
    result = scan(smew, events(lambda cell: cell.age < born[cell.region]))
    assert gists(result) == [("east", "new", "count", {})]
    assert [e["entity"] for e in result["entities"] if e["tested"]] == ["north"]


@pytest.mark.parametrize("hours", [6, 48])
def test_a_short_spike_in_a_short_series(smew, hours):
    rows = readings(hours, lambda host, ago: 45 * (20 <= ago < 35))
    finding = only(smew, scan(smew, rows, "--window=1h", by=None))
    assert (finding["kind"], finding["measure"]) == ("rise", "avg_cpu")
    assert dates(finding) == ("2024-03-31T23:25:00", "2024-03-31T23:39:59")


def test_daily_totals(smew):
    result = scan(smew, daily_totals(north(1.7)))
    assert gists(result) == [("north", "rise", "avg_orders", {})]


def test_weekly_totals(smew):
    rows = [row for row in daily_totals(north(2)) if row["at"].weekday() == 0]
    assert gists(scan(smew, rows)) == [("north", "rise", "avg_orders", {})]


@pytest.mark.parametrize(("missing_days", "found"), [(1, []), (4, [("east", "gone", "count", {})])])
def test_an_entity_that_leaves_the_daily_totals(smew, missing_days, found):
    stop = (END - timedelta(missing_days)).date()
    rows = [row for row in daily_totals() if row["region"] != "east" or row["at"] < stop]
    assert gists(scan(smew, rows)) == found


def test_totals_that_move_together_are_each_watched(smew):
    chance = random.Random(1)
    rows = daily_totals(regions={"north": 3000, "south": 900, "east": 200}, noise=0.03)
    for row in rows:
        price = 18 if row["region"] == "south" and str(row["at"]) >= WEEK[0] else 30
        row["revenue"] = round(row["orders"] * chance.gauss(price, 0.5), 2)
    assert gists(scan(smew, rows)) == [("south", "drop", "avg_revenue", {})]


def test_the_same_input_gives_the_same_findings(smew):
    rows = events(
        lambda c: 4 if c.age < 7 and c.category == "refund" and int(c.region[1:]) % 3 == 0 else 1,
        lambda _, chance: {"amount": round(chance.lognormvariate(3, 1), 2)},
        regions={f"r{n}": 30 for n in range(24)},
        days=35,
    )

    def told():
        return [(f["sql"], f["expected"]) for f in findings(scan(smew, rows))]

    first = told()
    random.Random(1).shuffle(rows)
    assert len(first) >= 8 and told() == first
