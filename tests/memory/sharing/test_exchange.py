import copy
import json
import shutil
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bug_hunter.cli.main import main
from bug_hunter.core import schemas
from bug_hunter.core.errors import InputError
from bug_hunter.diagnosis.inspection import export_memory, history
from bug_hunter.feedback.importing import import_memory
from bug_hunter.graph import load_graph
from bug_hunter.memory.events import Event
from bug_hunter.memory.sharing.exporting import EXPORTED_KINDS, EventExporter
from bug_hunter.memory.sharing.importing import merge, read_import
from bug_hunter.memory.store import open_store, scratch_store, store_path
from support import Repo, finding, read_json, write_json
from support.memory import BROKEN_TAX, CART, RATE, SHOP, TAX, break_and_fix, run, scanned

TOKEN = "ghp_" + "Zq81mVd03KxYw7LpR2aB9cT4uN6eH5sJfG0o"


def clone(repo, path):
    repo.git("clone", "-q", ".", path)
    return Repo(path)


def exported(repo):
    export_memory(repo.path, target := repo.path.with_suffix(".json"))
    return target


def ranking(repo):
    keys = ("id", "failures", "fixes", "downstream_failures", "is_singularity", "advice")
    nodes = scanned(repo.path)["nodes"]
    return [(round(node["curvature"], 4), *map(node.get, keys)) for node in nodes]


def review(repo, status=None):
    """Review one finding of ruff's, decide it if asked, and return the verdict."""
    raw = [finding(file="shop/tax.py", line=4, agent="ruff", rule="B006")]
    out = repo.path.with_suffix(".out")
    where = ["--repo", str(repo.path), "--out-dir", str(out)]
    findings = str(write_json(repo.path.with_suffix(".raw"), raw))
    assert main(["review", "--base", "HEAD~1", "--raw-findings", findings, *where]) == 0
    if status:
        assert main(["decide", "BUG-001", status, "--reason", "it is meant", *where]) == 0
    return read_json(out / "verdict.json")


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    repo.commit({"shop/tax.py": BROKEN_TAX})
    return repo


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A checkout, and the exports of three clones with different pasts."""
    folder = tmp_path_factory.mktemp("team")
    origin = Repo(folder / "origin")
    origin.commit(SHOP)
    fixer, breaker, renamer = (clone(origin, folder / name) for name in "abc")
    break_and_fix(fixer)
    run(breaker.path, "passed")
    breaker.write({"shop/tax.py": BROKEN_TAX})
    run(breaker.path, "failed")
    run(renamer.path, "failed", trace="shop/tax.py:4: TypeError")
    renamer.write({f: SHOP[f].replace("rate", "levy") for f in ("shop/tax.py", "shop/cart.py")})
    scanned(renamer.path)
    return origin, [exported(each) for each in (fixer, breaker, renamer)]


def test_the_schema_knows_every_kind_that_travels():
    assert schemas.load_schema("memory_event")["properties"]["kind"]["enum"] == list(EXPORTED_KINDS)


def test_a_clone_elsewhere_ranks_and_exports_alike(shop, tmp_path):
    break_and_fix(shop)
    shop.write({"shop/tax.py": BROKEN_TAX})
    run(shop.path, "failed")
    first = exported(shop).read_bytes()
    assert schemas.problems(json.loads(first), "memory_export") == []
    other = clone(shop, tmp_path / "far" / "away")
    before = ranking(other)
    import_memory(other.path, [exported(shop)])
    assert ranking(other) == ranking(shop) != before
    assert exported(other).read_bytes() == exported(shop).read_bytes() == first
    other.write({"shop/tax.py": TAX})
    assert run(other.path, "passed")["last_run"]["fixed"] == [{"node": RATE, "tests": 1}]


@settings(max_examples=15)
@given(st.permutations(range(3)), st.lists(st.integers(0, 2), max_size=3))
def test_order_and_repeats_change_nothing(team, order, repeats):
    origin, files = team

    def merged(indexes):
        with scratch_store() as store:
            for index in indexes:
                merge(store, origin.path, arrivals[index])
            portable = EventExporter(store, origin.path, "")
            return portable.events(), portable.documents, store.open_failures(10)

    graph = load_graph(origin.path)
    arrivals = [read_import(file, graph) for file in files]
    assert merged([*repeats, *order, *repeats]) == merged(range(3))


def test_two_orders_give_one_ranking_and_one_export(team, tmp_path):
    origin, files = team
    one, two = clone(origin, tmp_path / "one"), clone(origin, tmp_path / "two")
    import_memory(one.path, files)
    for file in reversed(files):
        import_memory(two.path, [file])
    assert [each.new for each in import_memory(two.path, files)] == [[], [], []]
    assert ranking(one) == ranking(two)
    assert exported(one).read_bytes() == exported(two).read_bytes()
    assert history(one.path, RATE)["node"]["failures"] == 1  # though a teammate renamed it


@given(st.permutations(["a", "b", "c"]))
def test_failures_at_one_moment_have_one_winner(messages):
    def winner(order):
        with scratch_store() as store:
            store.append(Event("failure", 5, "", "test", {"message": each}) for each in order)
            return store.open_failures(9)

    assert winner(messages) == winner("abc")


def test_a_rename_made_since_the_export_is_followed(team, tmp_path):
    origin, files = team
    here = clone(origin, tmp_path / "here")
    here.write({"shop/tax.py": TAX.replace("rate", "duty"), "shop/cart.py": CART})
    import_memory(here.path, files[:1])
    assert history(here.path, "duty")["node"]["fixes"] == 1


def test_no_secret_or_path_leaves_and_what_returns_is_not_new(shop):
    paths = [str(shop.path / "shop/tax.py"), "/home/ada/.venv/lib/x.py", r"C:\Users\ada\x.txt"]
    run(shop.path, "failed", message=f"{TOKEN} in {' and '.join(paths)} for GET /users/7")
    text = exported(shop).read_text(encoding="utf-8")
    assert not [each for each in (TOKEN, str(shop.path.parent), "ada") if each in text]
    assert "./shop/tax.py and …/x.py and …/x.txt for GET /users/7" in text
    assert import_memory(shop.path, [exported(shop)])[0].new == []


def test_a_secret_in_a_file_is_not_stored(team, shop, tmp_path):
    data = read_json(team[1][1])
    of_kind(data, "failure")["data"]["message"] = f"token {TOKEN}"
    import_memory(shop.path, [write_json(tmp_path / "in.json", data)])
    assert TOKEN.encode() not in store_path(shop.path).read_bytes()


def test_whole_numbers_may_come_with_a_point(team, shop, tmp_path):
    data = json.loads(team[1][1].read_bytes(), parse_int=float)
    first, second = import_memory(shop.path, [write_json(tmp_path / "in.json", data), team[1][1]])
    assert first.new and not second.new
    assert scanned(shop.path)["singularities"] == [RATE]


def of_kind(data, kind):
    return next(event for event in data["events"] if event["kind"] == kind)


FAULTS = {
    "schema_version 2": lambda data: data.update(schema_version="2.0"),
    "weight": lambda data: of_kind(data, "pressure")["data"].update(weight=9),
    "tests": lambda data: of_kind(data, "pressure")["data"].update(tests=[]),
    "node": lambda data: of_kind(data, "failure").update(node="/etc/passwd"),
    "kind": lambda data: of_kind(data, "run").update(kind="snapshot"),
    "in the future": lambda data: of_kind(data, "run").update(time=time.time() + 1e6),
    "without its run": lambda data: of_kind(data, "failure")["data"].update(run="another"),
    "missing or was altered": lambda data: data["documents"][
        of_kind(data, "run")["data"]["passed_tests"]
    ].append("x"),
    "neither": lambda data: data.clear(),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_one_bad_file_stops_the_whole_import(team, tmp_path, fault):
    origin, files = team
    FAULTS[fault](data := read_json(files[1]))
    with pytest.raises(InputError, match=fault):
        import_memory(origin.path, [files[0], write_json(tmp_path / "bad.json", data)])
    assert not store_path(origin.path).exists()


@settings(max_examples=25)
@given(st.data(), st.sampled_from([None, "", "x", -1, 0, 0.5, 10**9, True, [], ["x"], {}]))
def test_a_file_with_any_field_changed_is_refused_or_harmless(team, data, value):
    origin, files = team
    export = copy.deepcopy(read_json(files[1]))
    event = data.draw(st.sampled_from(export["events"]))
    event["data"][data.draw(st.sampled_from(sorted(event["data"]) or ["x"]))] = value
    try:
        import_memory(origin.path, [write_json(origin.path.with_suffix(".json"), export)])
    except InputError:
        assert not store_path(origin.path).exists()
        return
    assert scanned(origin.path)["nodes"] and history(origin.path, RATE)["events"]
    shutil.rmtree(store_path(origin.path).parent)


def test_a_damaged_store_is_left_as_it_is(team, shop):
    run(shop.path, "failed")
    store_path(shop.path).write_bytes(damaged := b"not a database" * 99)
    with pytest.raises(InputError, match="damaged"):
        import_memory(shop.path, team[1])
    with pytest.raises(InputError, match="memory itself"):
        export_memory(shop.path, store_path(shop.path))
    assert store_path(shop.path).read_bytes() == damaged


def test_a_decision_travels_to_the_review_and_the_weights_once(shop, tmp_path):
    review(shop, "reject")
    own = review(shop)["weights"]
    other = clone(shop, tmp_path / "other")
    for repo in other, other, shop:
        assert main(["memory", "import", str(exported(shop)), "--repo", str(repo.path)]) == 0
    verdict = review(other)
    assert verdict["rejected"][0]["outcome"] == "dismissed"
    assert verdict["weights"] == own == review(shop)["weights"]
    assert own["ruff/B006"] < 3
    assert other.git("status", "--porcelain") == b""
    review(other, "accept")
    import_memory(shop.path, [exported(other)])
    totals = read_json(shop.path.with_suffix(".out") / "review_history.json")["persona"]["ruff"]
    assert (totals["accepted"], totals["rejected"]) == (1, 0)


def test_a_damaged_history_lets_nothing_in(shop, tmp_path):
    review(shop, "reject")
    other = clone(shop, tmp_path / "other")
    review(other)
    (other.path.with_suffix(".out") / "review_history.json").write_text("{")
    with pytest.raises(InputError, match="left as it is"):
        import_memory(other.path, [exported(shop)])
    with open_store(other.path) as store:
        assert store.total("decision") == 0
