"""Each case is a project, a change to it, and the findings as (file, line, rule, some words)."""

import pytest

from bug_hunter.change.collect import change_from_diff, collect_change
from bug_hunter.core.config import Config
from bug_hunter.graph import on_demand
from bug_hunter.reviewers.graph import review
from bug_hunter.reviewers.request import ReviewRequest

SYMBOL, MODULE, SIGNATURE = "removed-symbol", "removed-module", "changed-signature"
REORDERED, UNAWAITED = "reordered-parameters", "unawaited-call"
TOTAL = "def total(items, tax=0):\n    return sum(items)\n"
CALLER = "from shop.lib import total\n\ndef f():\n    return total([1], tax=2) + 1\n"
PY = {"shop/__init__.py": "", "shop/lib.py": TOTAL, "app.py": CALLER}
CART = "class Cart{}:\n    def {}(self, item):\n        return {}\n"
CART_USER = "from lib import Cart\ndef f():\n    cart = Cart()\n    cart.add(1)\n"
JS_TOTAL = "export function total(items) { return items.length }\n"
JS_CALLER = "import { total } from './lib'\n\nexport const f = () => total([1]) + 1\n"
JS = {"lib.js": JS_TOTAL, "app.js": JS_CALLER}
TS = {"lib.ts": JS_TOTAL, "app.ts": JS_CALLER}
GO = {
    "go.mod": "module x/y\n",
    "lib/a.go": "package lib\nfunc Total(a int) int { return a }\n",
    "main.go": 'package main\nimport "x/y/lib"\nfunc main() { lib.Total(1) }\n',
}
RUST = {
    "Cargo.toml": "",
    "src/lib.rs": "pub struct S;\nmod user;\nimpl S { pub fn go(&self, a: u8) {} }\n",
    "src/user.rs": "use crate::S;\nfn f(s: &S) {\n    s.go(1);\n    S::go(s, 1);\n}\n",
}
JAVA = {
    "p/A.java": "package p;\nclass A { void go(int a) {} }\n",
    "p/B.java": "package p;\nclass B {\n  void f(A a) { a.go(1); }\n}\n",
}


def cart(base="", method="add", result=1):
    return CART.format(base, method, result)


def lib(text):
    return {"shop/lib.py": text}


def edited(files, path, old, new):
    return {path: files[path].replace(old, new)}


BROKEN = {
    "renamed": (PY, lib(TOTAL.replace("total", "price")), "app.py", 4, SYMBOL, "to `price`"),
    "moved": (PY, lib("") | {"b.py": "x=1\n" * 9 + TOTAL}, "app.py", 4, SYMBOL, "to b.py"),
    "module deleted": (PY, lib(None), "app.py", 4, MODULE, "deletes it"),
    "module renamed": (PY, lib(None) | {"shop/b.py": TOTAL}, "app.py", 4, MODULE, "shop/b.py"),
    "submodule deleted": (
        PY | {"app.py": "from shop import lib\n"},
        lib(None),
        "app.py",
        1,
        MODULE,
        "deletes",
    ),
    "importer moved": (
        {"p/a.py": "from .b import x\n", "p/b.py": "x = 1\n"},
        {"p/a.py": None, "q/a.py": "from .b import x\n"},
        "q/a.py",
        1,
        MODULE,
        "moves this file",
    ),
    "re-export dropped": (
        PY
        | {"shop/__init__.py": "from .lib import total\n", "app.py": "import shop\nshop.total(1)"},
        {"shop/__init__.py": "\n"},
        "app.py",
        2,
        SYMBOL,
        "total",
    ),
    "constant": (
        {"c.py": "A = 1\nB = 2\n", "a.py": "import c\nprint(c.A)\n"},
        {"c.py": "B = 2\n"},
        "a.py",
        2,
        SYMBOL,
        "`A`",
    ),
    "same file": (
        {"a.py": "def g(): ...\ndef f(): g()\n"},
        {"a.py": "def f(): g()\n"},
        "a.py",
        1,
        SYMBOL,
        "`g`",
    ),
    "method": (
        {"lib.py": cart(), "a.py": CART_USER},
        {"lib.py": cart(method="put")},
        "a.py",
        4,
        SYMBOL,
        "Cart.put",
    ),
    "new parameter": (
        PY,
        edited(PY, "shop/lib.py", "items,", "items, unit,"),
        "app.py",
        4,
        SIGNATURE,
        "leaves out `unit`",
    ),
    "keyword renamed": (
        PY,
        edited(PY, "shop/lib.py", "tax", "rate"),
        "app.py",
        4,
        SIGNATURE,
        "passes `tax=`",
    ),
    "new constructor": (
        {"lib.py": cart(), "a.py": CART_USER},
        {"lib.py": cart() + "    def __init__(self, owner): ...\n"},
        "a.py",
        3,
        SIGNATURE,
        "`owner`",
    ),
    "dataclass field": (
        {"m.py": "@dataclass\nclass P:\n    x: int\n", "a.py": "import m\nm.P(1)\n"},
        {"m.py": "@dataclass\nclass P:\n    x: int\n    y: int\n"},
        "a.py",
        2,
        SIGNATURE,
        "`y`",
    ),
    "swapped": (
        {"m.py": "def f(a, b): ...\n", "a.py": "from m import f as g\ng(1, 2)\n"},
        {"m.py": "def f(b, a): ...\n"},
        "a.py",
        2,
        REORDERED,
        "for `a` now goes to `b`",
    ),
    "async": (PY, lib("async " + TOTAL), "app.py", 4, UNAWAITED, "async"),
    "async, dropped": (
        {"lib.py": cart(), "a.py": CART_USER},
        {"lib.py": cart().replace("def", "async def")},
        "a.py",
        4,
        UNAWAITED,
        "never runs",
    ),
    "async, returned": (
        PY | {"app.py": CALLER.replace(" + 1", "")},
        lib("async " + TOTAL),
        "app.py",
        4,
        UNAWAITED,
        "async",
    ),
    "js export dropped": (JS, edited(JS, "lib.js", "export ", ""), "app.js", 3, SYMBOL, "total"),
    "js renamed": (JS, edited(JS, "lib.js", "total", "sum"), "app.js", 3, SYMBOL, "`sum`"),
    "js module": (JS, {"lib.js": None}, "app.js", 3, MODULE, "./lib"),
    "js parameter": (
        JS,
        {"lib.js": "export function total(items, tax) { return items.length * tax }"},
        "app.js",
        3,
        SIGNATURE,
        "`tax`",
    ),
    "js async": (
        JS,
        edited(JS, "lib.js", "function", "async function"),
        "app.js",
        3,
        UNAWAITED,
        "total",
    ),
    "commonjs": (
        {
            "b.js": "function x() {}\nmodule.exports = { x }",
            "a.js": "const { x } = require('./b')\nx()",
        },
        {"b.js": "function y() {}\nmodule.exports = { y }"},
        "a.js",
        2,
        SYMBOL,
        "`y`",
    ),
    "ts parameter": (
        TS,
        edited(TS, "lib.ts", "(items)", "(items, a: number)"),
        "app.ts",
        3,
        SIGNATURE,
        "`a`",
    ),
    "go renamed": (GO, edited(GO, "lib/a.go", "Total", "Sum"), "main.go", 3, SYMBOL, "`Sum`"),
    "go parameter": (
        GO,
        edited(GO, "lib/a.go", "a int", "a, b int"),
        "main.go",
        3,
        SIGNATURE,
        "`b`",
    ),
    "rust renamed": (
        RUST,
        edited(RUST, "src/lib.rs", "go", "run"),
        "src/user.rs",
        3,
        SYMBOL,
        "line 4",
    ),
    "rust parameter": (
        RUST,
        edited(RUST, "src/lib.rs", "u8", "u8, b: u8"),
        "src/user.rs",
        3,
        SIGNATURE,
        "line 4",
    ),
    "rust async": (
        RUST,
        edited(RUST, "src/lib.rs", "fn", "async fn"),
        "src/user.rs",
        3,
        UNAWAITED,
        "never runs",
    ),
    "java renamed": (JAVA, edited(JAVA, "p/A.java", "go", "run"), "p/B.java", 3, SYMBOL, "A.run"),
    "java class": (JAVA, {"p/A.java": None}, "p/B.java", 3, SYMBOL, "`A`"),
    "java parameter": (
        JAVA,
        edited(JAVA, "p/A.java", "int a", ""),
        "p/B.java",
        3,
        SIGNATURE,
        "1 positional",
    ),
}
GUARDED = "try:\n    from shop.lib import total\nexcept ImportError:\n    total = None\ntotal(1)\n"
SOUND = {
    "caller updated": (
        PY,
        lib(TOTAL.replace("total", "t")) | {"app.py": CALLER.replace("total", "t")},
    ),
    "moved and re-exported": (PY, lib("from .b import total\n") | {"shop/b.py": TOTAL}),
    "made a package": (PY, lib(None) | {"shop/lib/__init__.py": TOTAL}),
    "foreign star": (PY, lib("from numbers import *\n")),
    "module __getattr__": (PY, lib("def __getattr__(name): ...\n")),
    "set dynamically": (PY, lib("globals().update(make())\n")),
    "does not parse": (PY, lib("def (")),
    "guarded import": (PY | {"app.py": GUARDED}, lib("\n")),
    "same name elsewhere": (PY | {"b.py": TOTAL}, {"b.py": "\n"}),
    "optional parameter": (PY, edited(PY, "shop/lib.py", "tax=0", "tax=0, unit=1")),
    "decorated": (PY, lib("@inject\n" + TOTAL.replace("items,", "db, items,"))),
    "spread": (
        PY | {"app.py": CALLER.replace("[1]", "*a")},
        edited(PY, "shop/lib.py", "items,", "a, b,"),
    ),
    "override removed": (
        {"lib.py": cart("(dict)"), "a.py": CART_USER},
        {"lib.py": cart("(dict)", "x", 2)},
    ),
    "pulled up": (
        {"lib.py": cart(), "a.py": CART_USER},
        {"lib.py": cart().replace("Cart", "Base") + "class Cart(Base): ...\n"},
    ),
    "awaited": (
        PY,
        lib("async " + TOTAL)
        | {
            "app.py": "from shop.lib import total\nasync def f():\n"
            " t = total(1)\n run(total(1))\n await t"
        },
    ),
    "js optional parameter": (
        JS,
        {"lib.js": "export function total(items, o) { return o ? o.n : items.length }"},
    ),
    "js parameter with a late default": (
        JS,
        {"lib.js": "export function total(items, o) { o = fill(o); return o.n }"},
    ),
    "returned, then awaited": (
        PY | {"app.py": CALLER.replace(" + 1", "")},
        lib("async " + TOTAL) | {"b.py": "import app\nasync def g(): await app.f()"},
    ),
    "ts types moved into a namespace": (
        {"a.ts": "type A = 1\ntype B = A\n"},
        {"a.ts": "declare namespace n {\nexport type A = 1\nexport type B = A\n}"},
    ),
    "optional require": (
        {"b.js": "exports.x = 1", "a.js": "try { require('./b').x } catch {}"},
        {"b.js": None},
    ),
    "guarded local import": (
        PY
        | {
            "app.py": "def f():\n try: from shop.lib import total\n"
            " except ImportError: return\n total(1)"
        },
        lib("\n"),
    ),
    "moved into a class": ({"a.py": "A = 1\nB = A\n"}, {"a.py": "class C:\n A = 1\n B = A\n"}),
    "made a type alias": (PY, lib("type total = int\n")),
    "made a type parameter": (
        {"a.py": "T = TypeVar('T')\ndef f(): cast(T, 1)"},
        {"a.py": "def f[T](): cast(T, 1)"},
    ),
    "js surplus argument": (JS, {"lib.js": "export function total() { return 1 }"}),
    "js passes a surplus argument to ts": (
        {"lib.ts": JS_TOTAL, "app.js": JS_CALLER},
        {"lib.ts": "export function total() { return 1 }"},
    ),
    "js calls what is only declared": (
        {"lib.d.ts": "export function total(a: any): number;", "app.js": JS_CALLER},
        {"lib.d.ts": "export function total(a: any, b: any): number;"},
    ),
    "js to ts": (JS, {"lib.js": None, "lib.ts": JS_TOTAL}),
    "js then": (
        JS | {"app.js": JS_CALLER.replace(" + 1", ".then(g)")},
        edited(JS, "lib.js", "function", "async function"),
    ),
    "go moved in its package": (GO, {"lib/a.go": None, "lib/b.go": GO["lib/a.go"]}),
    "rust impl moved": (
        RUST,
        {
            "src/lib.rs": "pub struct S;\nmod user;\nmod b;",
            "src/b.rs": "impl crate::S { fn go(&self, a: u8) {} }",
        },
    ),
    "java overload": (JAVA, edited(JAVA, "p/A.java", "void", "void go() {} void")),
}


def findings(change, **config):
    return review(ReviewRequest(change, Config(**config)))["findings"]


def first_findings(change, monkeypatch):
    """As in the first review of a large project."""
    monkeypatch.setattr(on_demand, "LARGE_PROJECT_BYTES", 0)
    records = on_demand.records_for_review(change.root)
    return review(ReviewRequest(change, Config(), records=lambda: records))["findings"]


def changed(repo, files, change):
    base = repo.commit(files)
    repo.write(change)
    return collect_change(repo.path, base=base)


@pytest.mark.parametrize("case", BROKEN.values(), ids=BROKEN)
def test_a_broken_caller_is_found(repo, monkeypatch, case):
    files, edits, *place, words = case
    change = changed(repo, files, edits)
    (found,) = first_findings(change, monkeypatch)
    assert findings(change) == [found]
    assert [found["file"], found["line"], found["rule"]] == place
    assert words in found["description"]


@pytest.mark.parametrize(("files", "edits"), SOUND.values(), ids=SOUND)
def test_a_sound_change_passes(repo, monkeypatch, files, edits):
    change = changed(repo, files, edits)
    assert first_findings(change, monkeypatch) == findings(change) == []


def test_a_diff_that_the_checkout_does_not_have_yet(repo):
    repo.commit(PY)
    repo.commit(lib("\n"))
    diff = repo.git("diff", "HEAD^", "HEAD")
    repo.git("checkout", "-q", "HEAD^")
    assert len(findings(change_from_diff(diff, "a.diff", repo.path))) == 1
    alone = review(ReviewRequest(change_from_diff(diff, "a.diff", None), Config()))
    assert (alone["findings"], alone["reviewers"][0]["files"]) == ([], [])


def test_config_can_silence_a_rule_or_a_path(repo):
    change = changed(repo, PY, lib("\n"))
    assert findings(change)[0]["severity"] == "critical"
    assert findings(change, disable_rules=[SYMBOL]) == findings(change, skip=["app.py"]) == []


def test_a_caller_that_is_mended_but_not_staged(repo):
    repo.commit(PY)
    repo.write(lib(TOTAL.replace("total", "t")) | {"app.py": CALLER.replace("total", "t")})
    repo.git("add", "shop")
    assert [each["file"] for each in findings(collect_change(repo.path, staged=True))] == ["app.py"]
    assert findings(collect_change(repo.path)) == []


def test_an_import_for_types_alone_is_not_critical(repo):
    files = PY | {"app.py": "if TYPE_CHECKING:\n    from shop.lib import total\n"}
    assert [each["severity"] for each in findings(changed(repo, files, lib("\n")))] == ["major"]
