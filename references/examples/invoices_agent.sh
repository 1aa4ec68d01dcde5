#!/bin/sh
# A `command:` agent that knows the answer to INV-1 of the invoices example.
case $BUG_HUNTER_TASK in
reproduce)
    cat >tests/test_cent.py <<'END'
from invoices.billing import instalments


def test_no_cent_is_lost():
    assert instalments(10000, 3) == ["33.34", "33.33", "33.33"]
END
    echo '{"tests": ["tests/test_cent.py::test_no_cent_is_lost"],
           "evidence": "It gives 33.33 three times.", "reproduce_confidence": 0.9}';;
analyze)
    echo '{"root_cause": {"file": "src/invoices/money.py", "line": 2},
           "strategy": "DIRECT", "files": ["src/invoices/money.py"]}';;
implement)
    file=src/invoices/money.py
    sed 's/\[share\] \* parts/[share + (n < cents % parts) for n in range(parts)]/' $file >new
    mv new $file
    echo '{"summary": "Hand out the remainder."}';;
*)  echo '{}';;
esac
