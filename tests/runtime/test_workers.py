import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from edgewise import InvalidInputError, UnavailableError
from edgewise.runtime.budget import Budget
from edgewise.runtime.workers import WorkerLostError, Workers


@pytest.fixture
def workers():
    with closing(Workers(1)) as pool:
        yield pool


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (partial(os._exit, 9), WorkerLostError, "crashed its worker"),
        (partial(int, "x"), InvalidInputError, "ValueError"),
    ],
)
def test_a_bad_job_fails_alone(workers, call, error, words):
    bad, good = workers.submit(call), workers.submit(partial(abs, -3))
    with pytest.raises(error, match=words):
        bad.result()
    assert good.result() == 3


def test_a_job_that_hangs_fails_alone():
    with closing(Workers(1, deadline=2)) as workers:
        hanging, good = workers.submit(partial(time.sleep, 600)), workers.submit(partial(abs, -3))
        with pytest.raises(WorkerLostError, match="more than 2 seconds"):
            hanging.result()
        assert good.result() == 3


def test_a_worker_killed_from_outside_costs_no_job(workers):
    os.kill(first := workers.submit(os.getpid).result(), 9)
    assert workers.submit(os.getpid).result() != first


def test_urgent_jobs_pass_waiting_ones(workers, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    workers.submit(gate.read_bytes, urgent=True)
    waiting, urgent = workers.submit(time.monotonic), workers.submit(time.monotonic, urgent=True)
    gate.write_bytes(b"open")
    assert urgent.result() < waiting.result()


def test_closing_is_no_fault_of_a_job(workers):
    jobs = [workers.submit(partial(time.sleep, 60)) for _ in range(3)]
    workers.close()
    assert all(isinstance(job.exception(), UnavailableError) for job in jobs)


def test_a_budget_is_never_overdrawn_and_an_oversized_claim_runs_alone():
    budget, held, seen, lock = Budget(10), [], [], threading.Lock()

    def claim(amount):
        with budget.holding(amount):
            with lock:
                held.append(amount)
                seen.append(list(held))
            time.sleep(0.005)
            with lock:
                held.remove(amount)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(claim, [4, 7, 25, 3, 1, 6] * 5))
    assert all(sum(claims) <= 10 or claims == [25] for claims in seen)
    with budget.holding(4), budget.holding(6):  # claims that fit do not wait for each other
        pass
