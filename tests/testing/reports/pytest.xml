<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="2" skipped="0" tests="3" time="0.029" timestamp="2027-01-02T13:02:17.870830+00:00"><testcase classname="" name="tests.test_bad" time="0.000"><error message="collection failure">ImportError while importing test module '/ci/shop/tests/test_bad.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_bad.py:1: in &lt;module&gt;
    import nope
E   ModuleNotFoundError: No module named 'nope'</error></testcase><testcase classname="tests.test_p.TestP" name="test_t[A]" time="0.000"><failure message="AssertionError: assert 2 == 3&#10; +  where 2 = total('A')">self = &lt;test_p.TestP object at 0x7f5fd4b83390&gt;, c = 'A'

    @pytest.mark.parametrize("c",["A","Z.x"])
    def test_t(self,c):
&gt;       assert total(c)==3
E       AssertionError: assert 2 == 3
E        +  where 2 = total('A')

tests/test_p.py:6: AssertionError</failure></testcase><testcase classname="tests.test_p.TestP" name="test_t[Z.x]" time="0.000"><failure message="ValueError: no">c = 'Z.x'

    def total(c):
        try:
&gt;           return rate(c)+1
                   ^^^^^^^

shop/price.py:6: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

c = 'Z.x'

    def rate(c):
&gt;       return {"A":1}[c]
               ^^^^^^^^^^
E       KeyError: 'Z.x'

shop/price.py:2: KeyError

The above exception was the direct cause of the following exception:

self = &lt;test_p.TestP object at 0x7f5fd4b63590&gt;, c = 'Z.x'

    @pytest.mark.parametrize("c",["A","Z.x"])
    def test_t(self,c):
&gt;       assert total(c)==3
               ^^^^^^^^

tests/test_p.py:6: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

c = 'Z.x'

    def total(c):
        try:
            return rate(c)+1
        except KeyError as e:
&gt;           raise ValueError("no") from e
E           ValueError: no

shop/price.py:8: ValueError</failure></testcase></testsuite></testsuites>
