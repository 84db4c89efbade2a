"""The model's chart tool, and its charts in the terminal and on the page."""

import json
import re

import pytest

from stand_in_model import Call, Reply, sql

SALES = "day,shop,n\n2024-01-03,a,30\n2024-01-01,a,10\n2024-01-01,b,-5\n2024-01-02,b,20\n"


@pytest.fixture
def draw(smew, model):
    """Has the model chart a query. Returns the tool's reply, the charts kept and the output."""

    def run(query, kind, x, y, **more):
        arguments = {"handle": "Out[1]", "kind": kind, "x": x, "y": y} | more
        model.script(sql(query), Reply(calls=[Call("chart", arguments)]), "See the chart.")
        many = "i,v\n" + "".join(f"{i},{i * 37 % 101 + 1000}\n" for i in range(600))
        out = smew("ask", "Draw it", smew.write("t.csv", SALES), smew.write("many.csv", many)).out
        charts = smew("show", "last", "--json").json["evidence"]["charts"]
        return model.requests[-1].results[-1], charts, out

    return run


def test_a_month_of_bars_is_drawn_in_the_turn_of_its_query(smew, model):
    query = Call("sql", {"query": "SELECT day(d) AS day, n FROM t"})
    chart = Call("chart", {"handle": "Out[1]", "kind": "bar", "x": "day", "y": "n"})
    model.script(Reply(calls=[query, chart]), "See the chart.")
    month = "d,n\n" + "".join(f"2024-01-{day:02},{day * 3}\n" for day in range(1, 32))
    smew("ask", "Draw it", smew.write("t.csv", month))
    [drawn] = smew("show", "last", "--json").json["evidence"]["charts"]
    assert len(model.requests) == 2 and len(drawn["labels"]) == 31


def test_a_line_is_sorted_by_time_and_split_into_series(draw):
    reply, [chart], out = draw("FROM t", "line", "day", "n", by="shop")
    assert reply.startswith("Chart 1")
    assert chart["labels"] == ["2024-01-01", "2024-01-02", "2024-01-03"]
    assert chart["series"] == [
        {"name": "a", "values": [10, None, 30]},
        {"name": "b", "values": [-5, 20, None]},
    ]
    assert "a  ▄ █  10 to 30\n" in out


def test_bars_keep_the_order_of_the_query(draw):
    query = "SELECT shop, sum(n) AS n FROM t GROUP BY 1 ORDER BY 2"
    assert (
        f"n by shop (Out[1])\nb  {'▇' * 11} 15\na  {'▇' * 30} 40\n"
        in draw(query, "bar", "shop", "n")[2]
    )


def test_rows_with_no_x_are_owned_up_to(draw):
    _, [chart], _ = draw("SELECT nullif(i, 0) AS i, v FROM many LIMIT 9", "scatter", "i", "v")
    assert chart["title"] == "v against i, without 1 row with no x"


@pytest.mark.parametrize(
    ("query", "arguments", "refusal"),
    [
        ("FROM (VALUES ('a', 41), ('b', 97)) v(x, y)", ("bar", "x", "y"), "typed into the SQL"),
        ("SELECT DISTINCT shop, 4100 AS y FROM t", ("bar", "shop", "y"), "typed into the SQL"),
        ("SELECT 4100 AS x, n FROM t", ("scatter", "x", "n"), "typed into the SQL"),
        ("FROM t", ("pie", "shop", "n"), "line, bar or scatter"),
        ("FROM t", ("bar", "shop", "m"), 'no column "m". It has: day, shop, n.'),
        ("FROM t", ("bar", "shop", ""), "no column"),
        ("FROM t", ("bar", "day", "shop"), "not a column of numbers"),
        ("FROM t", ("bar", "shop", "n"), "Several rows share one shop"),
        ("FROM t WHERE false", ("line", "day", "n"), "no values"),
        ("SELECT i, exp(v) AS y FROM many LIMIT 5", ("line", "i", "y"), "too large"),
        ("FROM many", ("line", "i", "v"), "at most 500 x values"),
        ("FROM many LIMIT 32", ("bar", "i", "v"), "at most 31 x values"),
        ("FROM many LIMIT 5", ("line", "i", "v,v,v,v,v,v,v"), "at most 6 y columns"),
    ],
)
def test_a_refusal_says_why(draw, query, arguments, refusal):
    reply, charts, _ = draw(query, *arguments)
    assert reply.startswith("Error") and refusal in reply and not charts


def test_too_many_series_are_refused(draw):
    assert "at most 6 series" in draw("FROM many LIMIT 7", "line", "i", "v", by="i")[0]


@pytest.mark.parametrize("kind", ["line", "bar", "scatter"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT i AS x, v AS y FROM many LIMIT 1",
        "SELECT i AS x, max(v) OVER () AS y FROM many LIMIT 9",
        "SELECT -i AS x, -pow(v, 29) AS y FROM many LIMIT 9",
        "SELECT i / 1e6 AS x, v / 1e6 AS y FROM many LIMIT 9",
        "SELECT i AS x, CASE WHEN i % 2 = 0 THEN v END AS y FROM many LIMIT 9",
    ],
)
def test_awkward_values_are_drawn_inside_the_image(smew, draw, kind, query):
    reply, charts, _ = draw(query, kind, "x", "y")
    assert charts, reply
    smew("show", "last", "--html", "report.html")
    [image] = re.findall('<svg class="plot".*</svg>', (smew.folder / "report.html").read_text())
    assert not re.search(r"\b(nan|inf)\b", image)
    assert all(0 <= float(share) <= 100 for share in re.findall(r'"(-?[\d.]+)%"', image))


def test_the_schema_is_small(smew, model):
    smew("ask", "Anything?")
    tools = {tool["function"]["name"]: tool["function"] for tool in model.requests[0].body["tools"]}
    assert len(json.dumps(tools["chart"], separators=(",", ":"))) <= 450
