"""The command line, and what reaches a terminal."""

import contextlib
import os
import pty
import re

import pytest

from stand_in_model import Fault, sql

HOSTILE = "a\x1b]0;title\x07\x1b[2J\r\x9b31m\u202eb"
STEERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def on_a_terminal(smew, *arguments, env=None):
    ours, theirs = pty.openpty()
    process = smew.start(*arguments, env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
        while more := os.read(ours, 1 << 16):
            shown += more
    os.close(ours)
    assert process.wait() == 0, shown
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Usage: smew COMMAND"),
        (["sqll"], 'Did you mean "sql"?'),
        (["sql"], "Usage: smew sql QUERY"),
        (["sql", "SELECT 1", "--jsno"], "Did you mean --json?"),
        (["sql", "SELECT 1", "--query-timeout"], "--query-timeout"),
        (["sql", "SELECT 1", "--memory-limit=1"], "--memory-limit"),
        (["sql", "SELECT 1", "missing.csv"], "missing.csv"),
        (["ask", " "], "The question is empty"),
        (["ask", "Why?", "--budget=-1"], "--budget"),
        (["run", "missing.md"], "missing.md"),
        (["run", "mission.md", "--resume"], "no run to resume"),
        (["show", "last"], "no runs yet"),
        (["show", "abc"], "No run's id"),
    ],
)
def test_wrong_usage_exits_with_2(smew, model, arguments, words):
    smew.mission("name: a")
    outcome = smew(*arguments, status=2)
    assert words in outcome.err and outcome.out == ""


@pytest.mark.parametrize("command", [[], ["ask"], ["run"], ["sql"], ["runs"], ["show"]])
def test_help_goes_to_stdout(smew, command):
    assert "Usage:" in smew(*command, "--help").out


def test_a_query_can_start_with_a_comment(smew):
    assert smew.rows("-- a = b\nSELECT 1") == [[1]]
    assert smew("sql", "--json", "--", "--a=b\nSELECT 1").json["rows"] == [[1]]


def test_output_that_cannot_be_written_is_a_failure(smew):
    with open("/dev/full", "w") as full:
        outcome = smew.finish(smew.start("sql", "SELECT 1", stdout=full), status=1)
    assert "Cannot write the output: No space left" in outcome.err


def test_a_table_lines_up(smew):
    outcome = smew("sql", "FROM (VALUES ('鴨', 1), ('a' || chr(10), 100), (NULL, 2)) t(name, n)")
    assert outcome.out == "name    n\n────  ───\n鴨      1\na\\n   100\nNULL    2\n"
    assert outcome.err == "3 rows\n"


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("# Up\n\n*a* `b` [c](https://example.com)", "# Up\n\na b c (https://example.com)\n"),
        ("3. a\n   - b\n4. c", "3. a\n   • b\n4. c\n"),
        ("| a | n |\n|---|--:|\n| x | 10 |", "a   n\n─  ──\nx  10\n"),
        ("> a\n\n```sql\nSELECT 1\n```", "│ a\n\n    SELECT 1\n"),
        ("4265.", "4265.\n"),
    ],
)
def test_an_answer_is_rendered(smew, model, markdown, shown):
    model.script(markdown)
    assert smew("ask", "Is it 10 or 4265?").out == shown


@pytest.mark.parametrize(
    "markdown",
    [">" * 50000 + " deep", "*a **" * 9000 + "deep" + "** a*" * 9000],
    ids=["quotes", "emphasis"],
)
def test_deep_nesting_is_still_shown(smew, model, markdown):
    model.script(markdown)
    assert "deep" in smew("ask", "Why?").out


def test_nothing_from_data_or_a_model_steers_the_terminal(smew, model):
    query = f"""SELECT '{HOSTILE}' AS "{HOSTILE}\""""
    markdown = f"# {HOSTILE}\n\n&#27;[2J [a](&#27;b)\n\n```\n{HOSTILE}\n```\n\n|&#27;|\n|-|\n|b|"
    mission = smew.write("m.md", "Go.")
    model.script(sql(query, f'FROM "{HOSTILE}"'), markdown, Fault(400, HOSTILE))
    commands = [
        ["sql", query],
        ["sql", query, "--json"],
        ["ask", HOSTILE],
        ["show", "last", "--transcript"],
        ["show", "last", "--json"],
        ["run", mission, "--only", f"{HOSTILE},b"],
        ["runs"],
    ]
    for command in commands:
        outcome = smew(*command, status=None)
        assert "title" in outcome.out and not STEERS.search(outcome.out + outcome.err), command
    assert smew.rows(query) == [[HOSTILE]]


def test_colour_is_for_terminals_that_want_it(smew, model):
    model.script("It is **so**. " + "word " * 40)
    assert "\x1b[1mso\x1b[0m" in on_a_terminal(smew, "ask", "Why?")
    for env in [{"NO_COLOR": "1"}, {"TERM": "dumb"}]:
        plain = on_a_terminal(smew, "ask", "Why?", env=env)
        assert "\x1b" not in plain and max(map(len, plain.splitlines())) <= 80
    piped = smew("ask", "Why?")
    assert "\x1b" not in piped.out + piped.err and piped.out.count("\n") == 1
