import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.core.errors import InputError
from bug_hunter.integrations.install.json_editing import Document

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4) | st.just("// not a comment"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=2), inner),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n", "\r\n", "\n\t", "\n\n  ", " // a, }\n", "/* ] */"])


def spelled(value, draw):
    """With any white space, comments and trailing commas."""
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    is_list = isinstance(value, list)
    pairs = [("", v) for v in value] if is_list else [(f'"{k}":', v) for k, v in value.items()]
    items = [f"{draw(GAPS)}{key}{spelled(each, draw)}{draw(GAPS)}" for key, each in pairs]
    inner = ",".join(items) + ("," if items and draw(st.booleans()) else "") + draw(GAPS)
    return f"[{inner}]" if is_list else f"{{{inner}}}"


@given(st.lists(VALUES, max_size=2), st.dictionaries(st.just("a"), VALUES), VALUES, st.data())
def test_a_removal_undoes_an_addition_to_the_byte(items, others, added, data):
    value = {"list": items, **others}
    text = spelled(value, data.draw)
    document = Document(text, "file")
    document.append(document.find(["list"]), added)
    document.append(document.root, added, "new")
    assert document.root.value == {**value, "list": [*items, added], "new": added}
    document.remove(document.root, document.find(["new"]))
    document.remove(document.find(["list"]), document.find(["list"]).children[-1])
    assert document.text == text


@given(st.lists(VALUES, min_size=1, max_size=3), st.data())
def test_any_item_can_be_removed(items, data):
    document = Document(spelled(items, data.draw), "file")
    index = data.draw(st.integers(0, len(items) - 1))
    document.remove(document.root, document.root.children[index])
    assert document.root.value == items[:index] + items[index + 1 :]


def test_an_addition_takes_the_style_of_the_file():
    document = Document('{\r\n\t"a": 1 // one\r\n}', "file")
    document.append(document.container(["b"], list), {"c": 2})
    expected = '{\n\t"a": 1, // one\n\t"b": [\n\t\t{\n\t\t\t"c": 2\n\t\t}\n\t]\n}'
    assert document.text == expected.replace("\n", "\r\n")


@pytest.mark.parametrize("text", ['{\n"a" 1}', "{\n", '{\n"a": x}', "{}\n{}", "\n" + "[" * 500])
def test_broken_json_is_refused_with_its_line(text):
    with pytest.raises(InputError, match="file:2: not valid JSON"):
        Document(text, "file")
