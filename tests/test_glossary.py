"""What a mission says its data means, as it reaches the model and the scan."""

import datetime

import pytest

from conftest import EXAMPLE
from stand_in_model import sql

SOURCES = "sources: [orders.csv, shops.csv]\n"
SCAN = SOURCES + "scan:\n  table: orders\n  time: day\n"
MEANING = """\
tables:
  ORDERS:
    description: |
      One row
      for each order
    columns:
      amount: {description: What was paid, unit: cents}
      shop: Where it was placed
  shops: The chain's branches
metrics:
  revenue:
    sql: sum(amount) -- before refunds
    table: orders
    unit: cents
    description: Takings
  basket: {sql: avg(amount) / 100, table: orders, unit: dollars}
  floor_space: {sql: sum(area), table: shops}
queries:
  best_shop:
    description: The shop with most orders
    sql: |
      SELECT shop FROM orders
      GROUP BY 1 ORDER BY count(*) DESC LIMIT 1;
"""


@pytest.fixture(autouse=True)
def shop(smew):
    """Eight weeks of orders, whose amounts triple in the last one."""
    rows = [
        f"{datetime.date(2024, 1, 1) + datetime.timedelta(day)},{'ab'[i % 2]},"
        f"{(1000 + (day * 31 + i * 17) % 200) * (3 if day >= 49 else 1)}\n"
        for day in range(56)
        for i in range(40)
    ]
    smew.write("orders.csv", "day,shop,amount\n" + "".join(rows))
    smew.write("shops.csv", "shop,area\na,10\nb,20\n")


def scan(smew, front_matter):
    return smew("run", smew.mission(front_matter), "--json").json


def units(run):
    findings = run["briefs"][0]["findings"]
    figures = findings + [related for finding in findings for related in finding["related"]]
    return {figure["measure"]: figure.get("in") for figure in figures}


def test_the_model_is_told_the_meaning(smew, model):
    smew("run", smew.mission(SOURCES + MEANING))
    assert (
        """
What the data means:
ORDERS: One row for each order
  amount, in cents: What was paid
  shop: Where it was placed
shops: The chain's branches

Metrics (use these definitions):
revenue = sum(amount) FROM orders, in cents: Takings
basket = avg(amount) / 100 FROM orders, in dollars
floor_space = sum(area) FROM shops

Known-good queries:
best_shop: The shop with most orders
  SELECT shop FROM orders GROUP BY 1 ORDER BY count(*) DESC LIMIT 1;
"""
        in model.requests[0].system
    )


def test_a_number_in_a_description_is_no_claim_of_the_model(smew, model):
    model.script("An order is large from 7,500 cents.")
    smew("run", smew.mission(SOURCES + "tables: {orders: An order is large from 7500 cents}"))
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("tables:\n  order: x", 4, 'Did you mean "orders"'),
        ("tables:\n  orders:\n    columns:\n      amuont: x", 6, 'Did you mean "amount"'),
        ("tables:\n  orders:\n    colums: {}", 5, 'nearest known key is "columns"'),
        ("tables: [orders]", 3, "name: value"),
        ("metrics:\n  m:\n    sql: sum(area)\n    table: shop", 6, 'Did you mean "shops"'),
        ("metrics:\n  m:\n    table: orders\n    sql: sum(amuont)", 6, '"amount"'),
        ("metrics:\n  m: sum(amount)", 4, 'Add "table: NAME"'),
        ("metrics:\n  m: {table: orders}", 4, "m has no SQL"),
        ("metrics:\n  m: {table: orders, sql: amount}", 4, "must be an aggregate"),
        ("metrics:\n  m: {table: orders, sql: max(shop)}", 4, "gives a number"),
        ("queries:\n  q: SELECT * FROM order_s", 4, "orders"),
        ("queries:\n  q:\n    sql: SELECT amuont FROM orders", 5, '"amount"'),
        ("queries:\n  q: FROM read_csv('shops.csv')", 4, "Refused"),
        ("queries:\n  q: DELETE FROM orders", 4, "q: "),
        (
            "metrics: {revenue: sum(amount)}\nscan:\n  table: orders\n  time: day\n"
            "  measures:\n    - revenu",
            8,
            'Did you mean "revenue"',
        ),
        (
            "metrics: {m: {sql: sum(area), table: shops}}\n"
            "scan: {table: orders, time: day, measures: [m]}",
            4,
            "not a metric of orders",
        ),
    ],
)
def test_mistakes_give_their_line_before_any_request(smew, model, text, line, message):
    error = smew("run", smew.mission(SOURCES + text), status=2).err
    assert f"mission.md:{line}: " in error and message in error
    assert not model.requests


def test_the_tables_metrics_are_its_measures(smew):
    run = scan(smew, SCAN + MEANING)
    assert run["scan"]["measures"] == {"revenue": "sum(amount)", "basket": "avg(amount) / 100"}
    assert units(run) == {"revenue": "cents", "basket": "dollars"}
    assert " cents against " in run["briefs"][0]["markdown"]
    smew("verify", "last")


def test_measures_can_list_metrics(smew):
    assert list(scan(smew, SCAN + "  measures: [basket]\n" + MEANING)["scan"]["measures"]) == [
        "basket"
    ]
    assert scan(smew, SCAN + "  measures: []\n" + MEANING)["scan"]["measures"] == {}


@pytest.mark.parametrize(
    ("measure", "unit"),
    [
        ('AVG("amount")', "cents"),
        ("sum(amount) FILTER (WHERE (shop <> 'c'))", "cents"),
        ("avg(amount) / 100", None),
        ("avg(amount * 2)", None),
        ("sum(amount) FILTER (WHERE true) / count(*) FILTER (WHERE true)", None),
    ],
)
def test_a_measure_has_its_columns_unit_only_if_it_keeps_it(smew, measure, unit):
    run = scan(smew, f"{SCAN}  measures:\n    revenue: {measure}\n{MEANING}")
    assert units(run)["revenue"] == unit


def test_the_model_sees_units_on_findings_and_totals(smew, model):
    smew("run", smew.mission(SCAN + "tables: {orders: {columns: {amount: {unit: cents}}}}"))
    totals, findings = model.requests[0].prompt.split("Findings:")
    assert "cents expected" in totals and "cents expected" in findings


def test_ask_takes_all_of_a_mission_but_its_briefing(smew, model):
    mission = smew.mission(SCAN + "  by: shop\nprompt: Brief.\n" + MEANING, "Be brief.")
    answer = smew("ask", "Why {{entity}}?", "--mission", mission, "--json").json
    [request] = model.requests
    assert request.prompt == answer["question"] == "Why {{entity}}?"
    assert "Be brief." in request.system and "revenue = sum(amount)" in request.system
    assert "Scan of" not in request.system


def test_ask_keeps_to_the_missions_limits(smew, model):
    model.script(sql("SELECT 1"))
    smew("ask", "Why?", "--mission", smew.mission(SOURCES + "max_requests: 2"), status=1)
    assert len(model.requests) == 2


def test_the_example_has_units(smew, model):
    smew("run", EXAMPLE / "mission.md", "--only", "JFK")
    assert "dep_delay, in minutes" in model.requests[0].system
    assert "minutes expected" in model.requests[0].prompt
