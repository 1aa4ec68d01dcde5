import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bug_hunter.agents import AgentError, Budget, Usage, open_backend
from bug_hunter.core.errors import InputError


def spend(budget, estimate, actual):
    try:
        with budget.reserve(Usage(estimate)) as meter:
            meter.spent = Usage(actual)
    except AgentError:
        return 0
    return actual


@given(st.integers(0, 500), st.lists(st.integers(1, 100), max_size=12))
def test_parallel_calls_never_pass_the_cap(cap, sizes):
    budget = Budget(tokens=cap)
    with ThreadPoolExecutor(4) as pool:
        spent = list(pool.map(lambda size: spend(budget, size, size), sizes))
    assert sum(spent) == budget.spent.tokens <= cap
    assert all(sum(spent) + size > cap for size, paid in zip(sizes, spent, strict=True) if not paid)


def test_a_call_waits_for_an_estimate_that_proves_too_high():
    budget = Budget(tokens=100)
    with ThreadPoolExecutor(1) as pool, budget.reserve(Usage(80)) as meter:
        second = pool.submit(spend, budget, 80, 80)
        with pytest.raises(TimeoutError):
            second.result(0.05)
        meter.spent = Usage(10)
    assert second.result() == 80


def test_calls_that_all_want_more_do_not_wait_for_each_other():
    budget, together = Budget(tokens=100), threading.Barrier(2)

    def converse():
        with budget.reserve(Usage(40)) as meter:
            meter.spent = Usage(40)
            together.wait()
            meter.before_turn(Usage(50))

    with ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(converse) for _ in range(2)]
        assert [call.exception(10).status for call in calls] == ["over_budget"] * 2


def test_a_money_cap_needs_a_price():
    with pytest.raises(InputError, match="price of openai is not known"):
        open_backend("openai", budget=Budget(dollars=1))
    open_backend("openai", {"openai": {"price": {"input": 0, "output": 0}}}, Budget(dollars=1))
