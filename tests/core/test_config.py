import pytest

from bug_hunter.core.config import Config, parse_config
from bug_hunter.core.errors import InputError


def read(data):
    return parse_config(data).review_section()


def test_config_as_people_save_it():
    typed = "# ours\r\nFail-On-Severity: Major\r\nskip:\r\n\r\nthreshold: 0.7\r\n"
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert read(typed.encode(encoding)) == Config(0.7, "major")
    assert read(b"# nothing yet\n") == Config()


def test_every_problem_is_listed_at_once():
    with pytest.raises(InputError) as error:
        read(b"threshold: .nan\nskip: 2020-01-01\nskpi: [a]\n")
    assert all(part in str(error.value) for part in ("threshold: nan", "skip: ", "'skpi'"))


def test_nan_alone_is_refused():
    with pytest.raises(InputError, match="finite"):
        read(b"threshold: .nan\n")


def test_a_syntax_error_names_its_line():
    with pytest.raises(InputError, match=r"bug-hunter\.yaml:2: "):
        read(b"skip:\n\t- a\n")


def test_aliases_cannot_multiply_without_end():
    levels = "".join(f"k{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
    with pytest.raises(InputError, match="limit"):
        read(f"k0: &a0 [x]\n{levels}".encode())
