"""The report in a real browser."""

import csv
import io

import pytest

from browser import ENTER, ESCAPE, Browser, Listener
from conftest import EXAMPLE
from stand_in_model import Call, Reply, sql

PHONE = 340
BUSIEST = "SELECT origin, count(*) AS flights FROM flights GROUP BY origin"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def view(smew, browser):
    """Opens the last run's report."""

    def run(**size):
        smew("show", "last", "--html", "report.html")
        browser.open(smew.folder / "report.html", **size)

    return run


def test_a_figure_of_the_demo_opens_to_its_sql(smew, browser, view):
    finding = smew("run", EXAMPLE / "mission.md", "--json").json["briefs"][1]["findings"][0]
    view()
    assert not browser.texts("dialog")
    browser.click("#brief-2 li .figure")
    assert browser.texts("dialog h2") == [f"{finding['observed']:.1%} traced"]
    assert browser.texts("dialog pre") == [finding["sql"]]
    assert float(*browser.texts("dialog mark")) == pytest.approx(finding["observed"])
    browser.click("dialog .close")
    assert not browser.texts("dialog")


def test_figures_open_from_the_keyboard_and_show_their_working(smew, model, browser, view):
    answer = (
        "EWR had 29,420 flights and JFK had 27,279, which is 2,141 fewer. About 61.5% were full."
    )
    model.script(sql(BUSIEST), sql("FROM Out[1] ORDER BY flights DESC"), answer)
    smew("ask", "Which is busiest?", EXAMPLE / "flights.parquet", status=3)
    view()
    browser.type('[data-figure="2"]', ENTER)
    assert browser.texts(".formula") == ["29,420 − 27,279 = 2,141"]
    assert sorted(browser.texts("dialog mark")) == ["27279", "29420"]
    assert BUSIEST in browser.texts("dialog pre")
    browser.type("dialog .close", ESCAPE)
    assert browser.evaluate("document.activeElement.textContent") == "2,141"

    [reason] = browser.texts(".doubts li")
    assert reason.startswith("61.5% is untraced: ")
    browser.click("button.untraced")
    assert browser.texts("dialog p") == [reason]


def test_hostile_text_stays_text(smew, model, browser, view):
    with Listener() as server:
        attack = (
            f"</script></title></svg>\"'><script>window.hit=true</script><img src={server.url}/a>"
            "\x1b[31m\u202e"
        )
        rows = io.StringIO()
        csv.writer(rows).writerows([["name", "n"], [attack, 4265], ["W" * 150, 17]])
        smew.write("t.csv", rows.getvalue())
        answer = (
            f"The most is 4,265.\n\n{attack}\n\n![a]({server.url}/b) [b](javascript:hit=true)"
            f" [c](JaVaScRiPt&colon;x) [your bank]({server.url}/c)\n\n"
            f"<link rel=stylesheet href={server.url}/d><iframe src={server.url}/e></iframe>\n\n"
            f"|{' wide |' * 30}\n|{'-|' * 30}\n\n```\n{'x' * 300}\n```"
        )
        alias = "<img src=x>\u202e"
        turns = [
            sql(f'SELECT name, n AS "{alias}" FROM t -- </pre></script><img src={server.url}/f>'),
            Reply(calls=[Call("chart", {"handle": "1", "kind": "bar", "x": "name", "y": alias})]),
        ]
        model.policy = lambda request: turns[request.turn] if request.turn < 2 else answer
        mission = smew.mission("sources: t.csv\nfor_each: SELECT name FROM t ORDER BY n DESC")
        printed = smew("run", mission, status=None).out
        view(width=PHONE)
        browser.click("#brief-1 .figure.traced")

        shown = attack.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")
        for place in ["#brief-1 h2", "nav", "#brief-1 .prose", "dialog table"]:
            assert shown in browser.texts(place)[0]
        assert "</script>" in browser.texts("svg")[0]
        for text in [printed, (smew.folder / "report.html").read_text(), *browser.texts("dialog")]:
            assert "\x1b" not in text and "\u202e" not in text
        assert not browser.evaluate("window.hit ?? document.querySelector('img, iframe, link')")
        links = browser.evaluate("[...document.links].map(a => [a.getAttribute('href'), a.text])")
        assert {tuple(a) for a in links if a[0][0] != "#"} == {(f"{server.url}/c",) * 2}
        assert browser.evaluate(OVERFLOW) == 0

        # Even markup that got through could load nothing.
        blocked = """new Promise(done => {
            document.addEventListener('securitypolicyviolation', e => done(e.effectiveDirective));
            document.body.append(Object.assign(new Image(), {src: arguments[0]})) })"""
        assert browser.evaluate(blocked, f"{server.url}/g") == "img-src"
        assert not server.requests


def test_the_demo_fits_a_phone(smew, browser, view):
    smew("run", EXAMPLE / "mission.md")
    view(width=PHONE)
    browser.click(".sql summary")
    browser.click("li .figure")
    assert browser.evaluate("innerWidth") == PHONE and browser.evaluate(OVERFLOW) == 0
    assert browser.evaluate("(d => d.scrollWidth - d.clientWidth)(evidence.parentNode)") == 0


def test_a_thousand_entities_can_be_filtered(smew, browser, view):
    lines = ["day,shop\n"]
    for shop in range(1000):
        for day in range(1, 29):
            count = 60 if day > 25 and shop % 10 == 0 else 4 + (shop + day * day) % 3
            lines += [f"2024-02-{day:02},shop-{shop:03}\n"] * count
    smew.write("t.csv", "".join(lines))
    smew("run", smew.mission("sources: t.csv\nscan: {table: t, time: day, by: shop}"))
    view()
    assert (smew.folder / "report.html").stat().st_size < 3_000_000
    assert len(browser.texts("nav a")) == 1000
    assert len(browser.texts("article")) == 100 and len(browser.texts("#quiet summary")) == 900

    browser.click("nav a:nth-child(100)")
    assert (
        0 <= browser.evaluate("document.querySelector(':target').getBoundingClientRect().top") < 40
    )
    browser.click(":target li .figure")
    assert "shop = 'shop-" in browser.texts("dialog pre")[0]
    browser.click("dialog .close")

    browser.type("nav input", "p-99 quiet")
    assert browser.texts("nav output") == ["9 of 1,000"] and not browser.texts("article")
    browser.click("nav a:not([hidden])")
    assert "Nothing notable" in browser.texts("#quiet .prose")[0]
