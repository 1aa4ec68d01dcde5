"""A mask takes the value, and none of the code around it."""

import ast
import json
import re
import runpy
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.redaction import MASK, redact_text
from support import ROOT

KINDS = runpy.run_path(str(ROOT / "benchmarks" / "redaction_kinds.py"))
SECRET_TEXTS = [re.sub("[«»]", "", text) for *_, text in KINDS["cases"](Random(2)) if "«" in text]
AROUND = ["f(%s)", "x = [%s, 1]", '%s.split(";")[0]', 'g({"a":%s},y)+h("z")', "(%s)"]
PLACES = [
    "machine example.com login bob password %s",
    "enable password 7 %s",
    "sqlplus scott/%s",
    "curl -u bob:%s",
    "mysql -u root -p%s",
    "DB_PASSWORD=%s",
    "Authorization: Bearer %s",
]
ENCLOSURES = [
    'write("%s")',
    "write('%s');",
    'write("%s\\n", mode="w")',
    'write("""%s""")',
    "write(`%s`)",
    'write("sh -c \\"%s\\"")',
    '{"line": "%s"},',
    "out=$(%s)",
    "/* %s*/",
    "<!-- %s-->",
]


def shape(source):
    return [type(node) for node in ast.walk(ast.parse(source))]


@pytest.mark.parametrize("literal", [repr, json.dumps, lambda text: json.dumps(text + "\n")])
def test_any_secret_in_a_python_string_leaves_the_program_as_it_was(literal):
    for number, text in enumerate(SECRET_TEXTS):
        source = AROUND[number % len(AROUND)] % literal(text)
        assert shape(redact_text(source, "a.py")) == shape(source), source


@given(
    st.sampled_from(PLACES),
    st.sampled_from(ENCLOSURES),
    st.sampled_from(["a.sh", "a.yml", "a.md"]),
    st.integers(0, 1000),
)
def test_the_value_goes_and_what_encloses_it_stays(place, enclosure, name, seed):
    value = "Zq7" + "".join(Random(seed).sample("bcdfghjkmpvwxBCDFGHJKMPVWX2345689", 12))
    opening, closing = enclosure.split("%s")
    redacted = redact_text(opening + place % value + closing, name)
    assert redacted.startswith(opening)
    assert redacted.endswith(MASK + closing)


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("DB_PASSWORD=%s", 'Zq7"x9)Lm2)'),
        ("# don't share it\nDB_PASSWORD=%s", "Zq7x9Lm2')"),
        ("connect(password='%s')", 'Zq7x9"Lm2)'),
        ("ALTER USER app SET password='%s';", "Zq7x9''Lm2"),
    ],
)
def test_a_value_may_hold_quotes_and_brackets_of_its_own(line, value):
    assert redact_text(line % value, "app.env") == line % MASK
