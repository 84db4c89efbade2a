"""Missions with a scan, the missions that smew init drafts, and the model's scan tool."""

import pytest

from conftest import EXAMPLE
from plain_tables import events, readings, write_csv
from stand_in_model import Call, Fault, Reply
from test_scan import WEEK, dates, north

SCAN = "sources: t.csv\nscan:\n  time: at\n  by: region\n"


@pytest.fixture(scope="module")
def rows():
    """The north's refunds have been high for ten days."""
    return events(north(4, range(10), category="refund"))


@pytest.fixture
def mission(smew, rows):
    write_csv(smew.folder / "t.csv", rows)
    return smew.mission(SCAN + "  until: ${UNTIL:-data}")


def statuses(run):
    return {brief["entity"]: brief["status"] for brief in run["briefs"]}


def check_blizzard(run):
    assert dates(run["window"]) == ("2013-02-04", "2013-02-10")
    assert statuses(run) == {"EWR": "ok", "JFK": "ok", "LGA": "ok"}
    for brief in run["briefs"]:
        lead = brief["findings"][0]
        assert (lead["kind"], lead["measure"], lead["segment"]) == ("rise", "cancellations", {})
        assert dates(lead) == ("2013-02-08", "2013-02-09") and lead["shared"]["entities"] == 3


def test_the_example_leads_with_the_blizzard(smew):
    run = smew("run", EXAMPLE / "mission.md", "--json").json
    check_blizzard(run)
    assert all("cancellations" in brief["markdown"] for brief in run["briefs"])
    assert run["usage"]["requests"] == 0


def test_the_example_takes_one_small_request_for_each_brief(smew, model):
    model.script("Snow closed the airport.")
    run = smew("run", EXAMPLE / "mission.md", "--json").json
    check_blizzard(run)
    assert all("Snow closed the airport." in brief["markdown"] for brief in run["briefs"])
    assert len(model.requests) == 3
    for request in model.requests:
        assert "2013-02-08" in request.text and len(request.text.encode()) <= 7000


def test_a_quiet_entity_costs_no_request(smew, model, mission):
    run = smew("run", mission, "--json").json
    assert statuses(run) == {"north": "ok", "south": "quiet", "east": "quiet"}
    assert len(model.requests) == 1 and all(brief["markdown"] for brief in run["briefs"])


def test_a_finding_of_the_previous_brief_is_continuing(smew, mission):
    def is_continuing(until):
        run = smew("run", mission, "--json", env={"UNTIL": until}).json
        return run["briefs"][0]["findings"][0].get("continuing", False)

    assert not is_continuing("2024-03-24")
    assert not is_continuing("2024-03-24")  # The same window again is not old news.
    assert is_continuing("2024-03-31")


def test_a_run_opens_with_an_overview(smew, model, mission):
    model.script("The written brief.")
    opening, _ = smew("run", mission).out.split("The written brief.")
    assert "north" in opening and "refund" in opening


def test_only_briefs_the_entities_named(smew, mission):
    assert statuses(smew("run", mission, "--json", "--only=east").json) == {"east": "quiet"}
    assert '"north"' in smew("run", mission, "--only=nroth", status=2).err


def test_a_resumed_run_keeps_its_window_and_findings(smew, model, mission, rows):
    model.script(Fault(400))
    failed = smew("run", mission, "--json", status=None).json
    assert statuses(failed)["north"] == "failed"
    write_csv(smew.folder / "t.csv", rows[: len(rows) // 2])
    model.script("Mended.")
    resumed = smew("run", mission, "--json", "--resume").json
    assert dates(resumed["window"]) == WEEK and statuses(resumed)["north"] == "ok"
    assert resumed["briefs"][0]["findings"] == failed["briefs"][0]["findings"] != []


def test_the_model_can_scan_and_is_told_of_its_mistakes(smew, model, mission):
    arguments = {"table": "t", "time": "at", "by": "region"}
    changes = [{}, {"until": "2024-03-10"}, {"by": "regoin"}]
    model.script(Reply(calls=[Call("scan", arguments | change) for change in changes]), "Refunds.")
    smew("ask", "What changed?", "t.csv")
    found, quiet, wrong = model.requests[-1].results
    assert "refund" in found and "refund" not in quiet and "regoin" in wrong


def draft_and_run(smew, *arguments, output="mission.md"):
    smew("init", *arguments, "--output", output)
    return smew("run", output, "--json").json


def leads(run):
    return {b["entity"]: b["findings"][0]["segment"] for b in run["briefs"] if b["findings"]}


@pytest.mark.parametrize(
    "name",
    ["t.csv", "my: data #1.csv", 'it\'s "鴨".csv', "null.csv", "${HOME} {{by}}.csv", "why?.csv"],
)
def test_a_draft_runs_as_it_stands(smew, rows, name):
    run = draft_and_run(smew, write_csv(smew.folder / name, rows))
    assert leads(run) == {"north": {"category": "refund"}}


def test_a_draft_runs_from_stdout_and_from_another_folder(smew, mission):
    printed = smew.write("a/printed.md", smew("init", "t.csv").out)
    assert statuses(smew("run", printed, "--json").json)["north"] == "ok"
    assert statuses(draft_and_run(smew, "t.csv", output="a/written.md"))["north"] == "ok"
    assert "exists" in smew("init", "t.csv", "--output=a/written.md", status=2).err


def test_a_draft_keeps_options_flags_and_odd_names(smew, rows):
    lines = [f"{r['at']:%d/%m/%Y};{r['region']};{r['category']};{r['at'].second},5" for r in rows]
    smew.write("t.csv", "\n".join(["Day #;Sales: area;kind, [main];Cost ${X}", *lines]))
    source = "t.csv?delimiter=semicolon&dates=dmy&decimal=comma"
    run = draft_and_run(smew, source, "--by=Sales: area", "--where=\"Sales: area\" <> 'east'")
    assert leads(run) == {"north": {"kind, [main]": "refund"}} and len(run["briefs"]) == 2


def test_a_draft_for_a_short_series_has_a_short_window(smew):
    series = readings(6, lambda host, ago: 45 * (host == "b" and ago < 15), hosts="ab")
    assert leads(draft_and_run(smew, write_csv(smew.folder / "t.csv", series))) == {"b": {}}


def test_a_draft_takes_the_time_at_which_rows_begin(smew, rows):
    people = [{"birth_date": "1980-05-17", "closed_at": None} | row for row in rows]
    assert dates(draft_and_run(smew, write_csv(smew.folder / "t.csv", people))["window"]) == WEEK


def test_a_draft_needs_a_time(smew):
    assert "--time" in smew("init", smew.write("t.csv", "a\n1\n"), status=2).err
