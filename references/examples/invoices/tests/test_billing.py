from invoices.billing import credit_note, instalments, reference


def test_instalments():
    assert instalments(9000, 3) == ["30.00", "30.00", "30.00"]


def test_credit_note():
    assert credit_note(500) == "Credit: -5.00"


def test_reference():
    assert reference("north wind", 7) == "NW-0007"
