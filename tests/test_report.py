"""The report as a file: what it holds, and how it is written."""

import re
import resource
import signal
import sqlite3
import stat
from contextlib import closing

import pytest

from conftest import EXAMPLE
from stand_in_model import Fault, Reply, sql


def page_of(smew):
    """The last run's page, without its own style and script."""
    smew("show", "last", "--html", "report.html")
    return (smew.folder / "report.html").read_text().partition("<body>")[2]


@pytest.fixture
def render(smew, model):
    """The HTML of an answer, given after a query that returns 4265."""

    def run(answer):
        model.script(sql("SELECT sum(n) AS total FROM t"), answer)
        smew("ask", "How many?", smew.write("t.csv", "n\n4000\n265\n"), status=None)
        return page_of(smew).partition("<main>")[2].partition("</main>")[0]

    return run


FIGURE = '<button data-figure="0" class="figure traced">4,265</button>'


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("It is **4,265**.", f"<p>It is <strong>{FIGURE}</strong>.</p>"),
        ("É — 4,265", f"<p>É — {FIGURE}</p>"),
        ("| total |\n|--:|\n| 4,265 |", f'<td class="number">{FIGURE}</td>'),
        ("[4,265 in all](https://example.com/)", f"{FIGURE} in all <span"),
        (
            "About 77% are ducks.",
            'class="figure untraced">77% <small>untraced</small></button> are',
        ),
        ("# Title\n\n- a\n- b", "<h3>Title</h3><ul><li>a</li><li>b</li></ul>"),
        ("<https://example.com/a>", '<p><a rel="noopener noreferrer nofollow" href="https://exam'),
        ("[me](mailto:a@example.com)", ">mailto:a@example.com</a>"),
        ("[here](data:text/html,x)", 'here <span class="target">(data:text/html,x)</span>'),
        ("[here](//example.com)", 'here <span class="target">(//example.com)</span>'),
        (
            '[a](https://example.com/"onclick="x)',
            'href="https://example.com/&quot;onclick=&quot;x"',
        ),
        ("![a](https://example.com/a)", 'a <span class="target">(https://example.com/a)</span>'),
        ("A <b>tag</b> &#x202e;", "A &lt;b&gt;tag&lt;/b&gt; \\u202e"),
        pytest.param(">" * 20000 + " deep", "deep", id="nested"),
    ],
)
def test_markdown_becomes_html(render, answer, expected):
    assert expected in render(answer)


def test_a_secret_is_masked_and_the_figures_after_it_still_open(smew, render):
    smew.env["SMEW_API_KEY"] = key = "sk-a&b<very-secret-and-rather-long>"
    assert f"[secret]</code> gives {FIGURE}" in render(f"The key `{key}` gives 4,265 in all.")
    assert "very-secret" not in page_of(smew)


def test_the_scan_alone_gives_charts_and_figures(smew):
    briefs = smew("run", EXAMPLE / "mission.md", "--json").json["briefs"]
    findings = [finding for brief in briefs for finding in brief["findings"]]
    page = page_of(smew)
    assert page.count('<figure class="finding">') == page.count('class="band"') == len(findings)
    assert f'class="figure traced">{findings[0]["observed"]:.1%}<' in page
    assert "Mon 4 Feb to Sun 10 Feb 2013" in page
    assert "no model requests" in page and str(EXAMPLE) not in page


def test_briefs_that_were_not_written_say_so(smew, model):
    replies = {"a": Fault(400, "Out of <ducks>"), "b": Reply("Fine.", cost=9)}
    model.policy = lambda request: replies[request.prompt]
    path = smew.mission("prompt: '{{entity}}'\nfor_each: [a, b, c, d]\nconcurrency: 1")
    smew("run", path, status=3)
    with closing(sqlite3.connect(smew.folder / "state" / "smew.db")) as store, store:
        store.execute("UPDATE briefs SET status = 'pending', error = NULL WHERE label = 'd'")
    page = page_of(smew)
    assert re.findall(r'class="notice \w+"><b>(.*?)</b>', page) == [
        "Failed.",
        "Skipped.",
        "Not finished.",
    ]
    for words in ["Out of &lt;ducks&gt;", "<b>1</b> failed", "<b>1</b> skipped", "$9.00"]:
        assert words in page


def test_a_failed_write_leaves_the_old_file(smew):
    smew("run", EXAMPLE / "mission.md")
    old = smew.write("out/report.html", "old")
    old.chmod(0o600)

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (34_000, 34_000))

    full = smew.finish(smew.start("show", "last", "--html", old, preexec_fn=limit_file_size), 1)
    assert f"Cannot write {old}" in full.err
    assert list(old.parent.iterdir()) == [old] and old.read_text() == "old"

    assert smew("show", "last", "--html", old, "--json").json["html"] == str(old)
    assert old.read_text().endswith("</dialog>\n") and stat.S_IMODE(old.stat().st_mode) == 0o600


def test_a_place_that_cannot_take_the_file_is_named(smew, model):
    smew("ask", "Anything?")
    assert "Cannot write no/r.html" in smew("show", "last", "--html", "no/r.html", status=1).err
    assert "tmp is not a plain file" in smew("show", "last", "--html", "tmp", status=2).err
