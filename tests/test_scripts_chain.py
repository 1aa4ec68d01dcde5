"""The scripts, chained by hand, write what the pipeline writes and remember what it remembers."""

import json
from collections import Counter

import pytest

from bug_hunter.cli.main import main
from bug_hunter.core.own_files import ARTIFACTS
from bug_hunter.stages import STAGES
from support import ROOT, Repo, read_json

TOKEN = "ghp_" + "x7Kq2Lm9Pz4Rt6Vw1Yb3Nc5Hd8Jf0Gs2Ae4U"
BASE = {
    "bug-hunter.yaml": "threshold: 0.85\nfail_on_severity: major\n",
    "tax.py": "def rate():\n    return 2\n",
    "test_tax.py": "import tax\n\n\ndef test_rate():\n    assert tax.rate() == 2\n",
    "tests/helper.py": "import os\n\n\ndef clean(name):\n    os.system(f'rm {name}')\n",
}
CHANGE = {
    "tax.py": "def rate(seen=[]):\n    seen.append(1)\n    return 3\n",
    "ping.py": "import subprocess\n\n\ndef ping(host):\n"
    '    subprocess.run(f"ping {host}", shell=True)\n',
    "blobs.py": "import pickle\n\n\ndef restore(blob):\n"
    "    return pickle.loads(blob)  # bug-hunter: ignore we sign the blob\n",
    "orders.py": "def find(db, name):\n"
    '    return db.execute(f"SELECT * FROM t WHERE c = {name}")\n',
    "settings.py": f'TOKEN = "{TOKEN}"\n',
    "tests/helper.py": None,
    "helper.py": BASE["tests/helper.py"],
}
FAILED = (
    '<testsuite><testcase classname="test_tax" name="test_rate">'
    '<failure message="3 != 2"/></testcase></testsuite>'
)


def project(folder, monkeypatch, flags):
    """It has a config, an ignore comment, a dismissal, learned weights and a failing test."""
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2024-01-01T00:00:00Z")
    repo = Repo(folder)
    monkeypatch.chdir(folder)
    repo.commit(BASE)
    repo.git("tag", "start")
    repo.write(CHANGE)
    repo.git("add", "-A")
    if "--base" in flags:
        repo.commit()
        repo.commit({"later.py": "x = 1\n"})
    if "--staged" in flags:
        repo.write({"ping.py": "not_staged = 1\n" + CHANGE["ping.py"]})
    (report := folder.parent / "report.xml").write_text(FAILED)
    assert main(["scan", "--junit", str(report)]) == 0
    main(["review", *flags])
    earlier = read_json(folder / "artifacts/verdict.json")["accepted"]
    (dismissed,) = (item["bucket_id"] for item in earlier if item["file"] == "orders.py")
    assert main(["decide", dismissed, "reject", "--reason", "names are checked"]) == 0
    return folder / "artifacts"


def chain(folder, flags):
    """Only the first scripts are told of the change. The others learn of it from their input."""
    latest, written = {}, {}
    for stage in STAGES:
        if stage.name == "prove_findings":  # to run this script is to pass --prove
            continue
        output = folder / f"{stage.name}.out"
        told = flags if stage.name in ("collect_diff", "run_reviewers") else []
        told = told or [
            flag for flag in flags if (stage.name, flag) == ("validate_findings", "--ci-mode")
        ]
        given = [str(latest[stage.reads])] if stage.reads else []
        assert main(["stage", stage.name, *given, *told, "-o", str(output)]) == 0
        latest[stage.writes] = written[stage.saved_as] = output
    return written | {"verdict": latest["verdict"]}


def remembered(capsys):
    capsys.readouterr()
    assert main(["memory", "export"]) == 0
    return Counter(event["kind"] for event in json.loads(capsys.readouterr().out)["events"])


@pytest.mark.parametrize("flags", [[], ["--base", "start"], ["--staged"], ["--ci-mode"]], ids=str)
@pytest.mark.clients  # slow
def test_the_chained_scripts_give_the_pipelines_artifacts(flags, tmp_path, monkeypatch, capsys):
    expected = project(tmp_path / "pipeline", monkeypatch, flags)
    (expected.parent / "more.py").write_text("print(undefined)\n")
    assert main(["review", *flags]) == 3
    events = remembered(capsys)

    folder = project(tmp_path / "scripts", monkeypatch, flags)
    (folder.parent / "more.py").write_text("print(undefined)\n")
    written = chain(folder, flags)

    for key, name in ARTIFACTS.items():
        assert written[key].read_text("utf-8") == (expected / name).read_text("utf-8"), name
    assert remembered(capsys) == events

    verdict = read_json(written["verdict"])
    items = {item["file"]: item for item in verdict["accepted"] + verdict["rejected"]}
    assert verdict["threshold"] == 0.85
    assert min(verdict["weights"].values()) < 3
    assert items["orders.py"]["outcome"] == "dismissed"
    assert (items["blobs.py"]["outcome"] == "dismissed") == ("--ci-mode" not in flags)
    assert "failing test" in " ".join(items["tax.py"]["rank_reasons"])
    assert {"settings.py", "helper.py"} <= items.keys()


def test_in_ci_mode_a_script_that_cannot_find_the_change_stops(tmp_path, monkeypatch, capsys):
    folder = project(tmp_path / "repo", monkeypatch, ["--ci-mode"])
    Repo(folder.parent).git("rm", "-qf", "ping.py")
    assert main(["stage", "world_line", str(folder / "verdict.curvature.json")]) == 2
    assert "CI mode must know what the change touches" in capsys.readouterr().err


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.name)
def test_each_stage_has_its_script(stage):
    assert f'launch("{stage.name}")' in (ROOT / "scripts" / f"{stage.name}.py").read_text()
