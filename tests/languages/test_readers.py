"""Each case is a small project, a node in it, and exactly what that node calls."""

import pytest

from bug_hunter.graph import load_graph

STORE = """
class Base:
    def __init__(self): ...
    def save(self): self.write()
    def write(self): ...
class Store(Base):
    def write(self): super().write()
    @property
    def log(self) -> "Log": ...
class Log:
    def add(self): ...
    def __enter__(self): return self
def connect(): return Store()
"""
PYTHON = {
    "src/shop/__init__.py": "from .db import connect as open_store\nfrom .db import *",
    "src/shop/db.py": STORE,
    "other/names.py": "def save(): ...\ndef add(): ...\ndef connect(): ...",
}
DB = "src/shop/db.py::"
PYTHON_CASES = {
    "re-export": ("from shop import open_store\ndef f(): open_store()", ["connect"]),
    "star": ("from shop import *\ndef f(): connect()", ["connect"]),
    "dotted import": ("import shop.db\ndef f(): shop.db.connect()", ["connect"]),
    "local import": ("def f():\n from shop import db as d\n d.connect()", ["connect"]),
    "constructed": (
        "from shop import Store\ndef f():\n s = Store()\n s.save()",
        ["Base.__init__", "Base.save"],
    ),
    "returned": ("import shop\ndef f(): shop.connect().write()", ["Store.write", "connect"]),
    "annotated, with override": (
        "from shop import Base\ndef f(b: Base | None): b.write()",
        ["Base.write", "Store.write"],
    ),
    "property": ("import shop\ndef f(s: 'shop.Store'): s.log.add()", ["Log.add", "Store.log"]),
    "with": (
        "from shop import Log\ndef f():\n with Log() as log: log.add()",
        ["Log.__enter__", "Log.add"],
    ),
    "callback": ("from shop import connect\ndef f(): map(connect, [])", ["connect"]),
    "nested": ("import shop\ndef f():\n def g(): shop.connect()", ["connect"]),
    "no bare names": ("def f(x): x.save(); add(); connect()", []),
    "shadowed": ("from shop import connect\ndef f(connect): connect()", []),
}


@pytest.mark.parametrize(("source", "expected"), PYTHON_CASES.values(), ids=PYTHON_CASES)
def test_python(repo, source, expected):
    repo.write({**PYTHON, "app.py": source})
    assert load_graph(repo.path).callees("app.py::f") == [DB + name for name in expected]


JS_STORE = "export class Store { constructor() {} \n save() {} }\nexport default function open() {}"
GO_STORE = """package db
type base struct{}
type Store struct{ base }
func Open() (*Store, error) { return nil, nil }
"""
RUST = {
    "core/Cargo.toml": '[package]\nname = "shop-core"',
    "core/src/lib.rs": "pub mod db;\nmod more;\npub use db::Store;",
    "core/src/db/mod.rs": "pub struct Store;\nimpl Store {\npub fn open() -> Option<Self> {}\n"
    "pub fn save(&self) {}\n}\npub fn ping() {}",
    "core/src/more.rs": "use crate::db::Store;\nimpl Store { pub fn extra(&self) {} }",
    "app/Cargo.toml": '[package]\nname = "app"',
}
JAVA = {
    "src/main/java/shop/db/Base.java": "package shop.db;\nclass Base { void save() {} }",
    "src/main/java/shop/db/Store.java": "package shop.db;\npublic class Store extends Base {\n"
    "Store() {}\nstatic Store open() { return null; }\n}",
}
CASES = {
    "python super": (PYTHON, DB + "Store.write", [DB + "Base.write"]),
    "python self": (PYTHON, DB + "Base.save", [DB + "Base.write", DB + "Store.write"]),
    "python fixture": (
        {
            **PYTHON,
            "conftest.py": "import shop\n@pytest.fixture\ndef store(): yield shop.Store()",
            "tests/test_a.py": "def test_a(store): store.save()",
        },
        "tests/test_a.py::test_a",
        ["conftest.py::store", DB + "Base.save"],
    ),
    "python decorators": (
        {
            "d.py": "def wrap(f):\n def w(*a): f(*a)\n return w\ndef note(f): return f",
            "a.py": "import d\n@d.wrap\ndef g(): ...\n@d.note\ndef h(): ...\ndef f(): g(); h()",
        },
        "a.py::f",
        ["a.py::g", "a.py::h", "d.py::wrap"],
    ),
    "python cycle": (
        {"a.py": "from b import *\ndef f(): g(); h()", "b.py": "from a import *\ndef g(): ..."},
        "a.py::f",
        ["b.py::g"],
    ),
    "javascript barrel": (
        {
            "lib/store.js": JS_STORE,
            "lib/index.js": "export * from './store'\nexport { default as start } from './store'",
            "a.js": "import { Store as S, start } from './lib'\n"
            "const f = () => { start(); new S().save() }",
        },
        "a.js::f",
        ["lib/store.js::Store.constructor", "lib/store.js::Store.save", "lib/store.js::open"],
    ),
    "commonjs": (
        {
            "b.js": "function x() {}\nmodule.exports = { x, y() {} }",
            "c.cjs": "function T() {}\nT.prototype.go = function () {}\nmodule.exports = T",
            "a.js": "const { x } = require('./b'), b = require('./b'), T = require('./c.cjs')\n"
            "function f() { x(); b.y(); new T().go() }",
        },
        "a.js::f",
        ["b.js::x", "b.js::y", "c.cjs::T", "c.cjs::T.go"],
    ),
    "tsconfig paths": (
        {
            "base.json": '\ufeff{"compilerOptions": {"paths": {"@/*": ["./src/*"],}}} // note',
            "tsconfig.json": '{"extends": "./base"}',
            "src/store.ts": JS_STORE,
            "a.ts": "import { Store } from '@/store.js'\n"
            "class A { constructor(private s: Store) {}\n f() { this.s.save() } }",
        },
        "a.ts::A.f",
        ["src/store.ts::Store.save"],
    ),
    "workspace package and jsx": (
        {
            "ui/package.json": '{"name": "@shop/ui", "exports": {".": "./dist/index.js"}}',
            "ui/src/index.tsx": "export const Button = memo(() => <b/>)\nexport function b() {}",
            "web/a.tsx": "import { Button, b } from '@shop/ui'\n"
            "export function Page() { return <b><Button/></b> }",
        },
        "web/a.tsx::Page",
        ["ui/src/index.tsx::Button"],
    ),
    "javascript test": (
        {
            "s.js": JS_STORE,
            "s.test.js": "import open from './s'\n"
            "describe('s', () => { it('opens', () => open()) })",
        },
        "s.test.js::it(s > opens)",
        ["s.js::open"],
    ),
    "go": (
        {
            "go.mod": "module example.com/shop\n",
            "db/db.go": GO_STORE,
            "db/save.go": "package db\nfunc (b *base) Save() {}",
            "util.go": "package main\nfunc helper() {}\nfunc Save() {}",
            "main.go": 'package main\nimport d "example.com/shop/db"\n'
            "func f() { s, _ := d.Open(); s.Save(); helper() }",
        },
        "main.go::f",
        ["db/db.go::Open", "db/save.go::base.Save", "util.go::helper"],
    ),
    "rust": (
        {
            **RUST,
            "app/src/main.rs": "use shop_core::{db, Store};\n"
            "fn f() { let s = Store::open()?; s.extra(); assert!(db::ping()); }",
        },
        "app/src/main.rs::f",
        [
            "core/src/db/mod.rs::Store.open",
            "core/src/db/mod.rs::ping",
            "core/src/more.rs::Store.extra",
        ],
    ),
    "rust inline module": (
        {
            "Cargo.toml": "",
            "src/lib.rs": "fn a() {}\nmod t { use super::*;\nfn b() {}\nfn f() { a(); b() } }",
        },
        "src/lib.rs::t.f",
        ["src/lib.rs::a", "src/lib.rs::t.b"],
    ),
    "java": (
        {
            **JAVA,
            "src/test/java/shop/A.java": "package shop;\nimport shop.db.*;\nclass A {\n"
            "void f() { store.save(); g(new Store()); }\nStore store;\nvoid g(Store s) {}\n}",
        },
        "src/test/java/shop/A.java::A.f",
        [
            "src/main/java/shop/db/Base.java::Base.save",
            "src/main/java/shop/db/Store.java::Store.<init>",
            "src/test/java/shop/A.java::A.g",
        ],
    ),
}


@pytest.mark.parametrize(("files", "caller", "expected"), CASES.values(), ids=CASES)
def test_edges(repo, files, caller, expected):
    repo.write(files)
    graph = load_graph(repo.path)
    assert graph.problems == {}
    assert graph.callees(caller) == expected
    assert all(caller in graph.callers(callee) and callee in graph for callee in expected)
