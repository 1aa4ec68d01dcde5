"""A limit on the CPU time of our own checks, at no cost to the usual small file.

Only two things can stop a runaway regular expression: ending its process, and a signal to the
main thread. A worker that cannot be forked takes 0.2 s to start, so a small job is first tried on
the main thread under a timer. Threads that `side_by_side` started hand their jobs to that thread.
"""

import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, NoReturn, TypeVar

MAIN_THREAD_SECONDS = 1.0
_HANDOVER_SECONDS = 0.5  # how long to wait for a main thread that is busy, say with a model

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_this_thread = threading.local()  # `jobs` is the queue that the main thread serves


class _NeedsWorkerError(Exception):
    """The job took too long for the main thread, or that thread cannot be had."""


class _TimeIsUp(BaseException):
    """It is no Exception, so that the job cannot catch it by accident."""


def call_within(seconds: float, job: Callable[[], _Result], *, is_small: bool) -> _Result | None:
    """None if the job runs out of time. It must be fit to pickle, and to run a second time."""
    if is_small:
        with suppress(_NeedsWorkerError):
            return _on_main_thread(job)
    from bug_hunter.core import worker

    try:
        return worker.call(job, seconds=seconds)
    except worker.GaveUpError:
        return None


@contextmanager
def side_by_side(
    task: Callable[[_Item], _Result], items: Collection[_Item]
) -> Iterator[list[Future[_Result]]]:
    """Run the task for each item in a thread of its own. All have ended when the block has."""
    jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
    is_served = threading.Event()

    def run(item: _Item) -> _Result:
        _this_thread.jobs, _this_thread.is_served = jobs, is_served
        try:
            return task(item)
        finally:
            jobs.put(None)

    with ThreadPoolExecutor(len(items) or 1) as pool:
        yield [pool.submit(run, item) for item in items]
        try:
            is_served.set()
            for _ in items:  # each thread sends None as it ends
                while handed_over := jobs.get():
                    _serve(*handed_over)
        finally:
            is_served.clear()


def _on_main_thread(job: Callable[[], _Result]) -> _Result:
    if (jobs := getattr(_this_thread, "jobs", None)) is None:
        return _with_timer(job)
    answer: Future[_Result] = Future()
    jobs.put((job, answer))
    while not wait([answer], _HANDOVER_SECONDS).done:
        if not _this_thread.is_served.is_set() and answer.cancel():
            _this_thread.jobs = None  # so that later files do not wait as well
            raise _NeedsWorkerError
    return answer.result()


def _serve(job: Callable[[], _Result], answer: Future[_Result]) -> None:
    try:
        if answer.set_running_or_notify_cancel():
            answer.set_result(_with_timer(job))
    except Exception as error:  # noqa: BLE001 - it is raised again in the thread that asked
        answer.set_exception(error)
    except BaseException as interrupt:  # after Ctrl-C too, no thread may be left waiting
        if not answer.done():
            answer.set_exception(interrupt)
        raise


def _with_timer(job: Callable[[], _Result]) -> _Result:
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        raise _NeedsWorkerError
    previous = signal.signal(signal.SIGPROF, _interrupt)
    try:
        try:
            signal.setitimer(signal.ITIMER_PROF, MAIN_THREAD_SECONDS)
            return job()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except _TimeIsUp:
        raise _NeedsWorkerError from None
    finally:
        signal.signal(signal.SIGPROF, previous)


def _interrupt(*_: object) -> NoReturn:
    raise _TimeIsUp
