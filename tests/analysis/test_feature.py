import threading

import pytest

from edgewise.analysis.feature import Analysis, Feature, feature


def test_a_begun_feature_is_computed_once_and_on_another_thread():
    threads = []

    @feature("count")
    def count(_):
        threads.append(threading.current_thread())
        return len(threads)

    frame = Analysis(b"", None)
    for _ in range(2):
        frame.begin(count)
        assert frame[count] == 1
    assert len(threads) == 1 and threads[0] is not threading.current_thread()


def test_the_fault_of_a_begun_feature_reaches_the_caller():
    frame, broken = Analysis(b"", None), Feature("broken", lambda _: 1 / 0)
    frame.begin(broken)
    with pytest.raises(ZeroDivisionError):
        frame[broken]
