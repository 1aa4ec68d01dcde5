"""What the tests of the back ends share."""

SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "required": ["verdict"],
    "properties": {"verdict": {"enum": ["fine", "broken"]}, "note": {"type": "string"}},
}
FINE = {"verdict": "fine"}
SECRET = "ghp_" + "x7Kq2Lm9Pz4Rt6Vw1Yb3Nc5Hd8Jf0Gs2Ae4U"
