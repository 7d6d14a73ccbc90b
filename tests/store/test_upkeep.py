from types import SimpleNamespace

from edgewise.store.vectors import upkeep


def test_pauses_keep_their_distance_while_queries_come(monkeypatch):
    clock, pauses = [0.0], []
    monkeypatch.setattr(
        upkeep,
        "time",
        SimpleNamespace(monotonic=lambda: clock[-1], sleep=lambda s: clock.append(clock[-1] + s)),
    )
    shard = SimpleNamespace(
        optimize=lambda: not pauses.append(("optimize", clock[-1])),
        flush=lambda: pauses.append(("flush", clock[-1])),
    )
    keeper = upkeep.Upkeep(shard)
    keeper.note_query()
    for _ in range(3):
        keeper.wait_until_rested()
        keeper.step()
        keeper.step()
    assert pauses == [("optimize", 0), ("flush", 1), ("optimize", 2)]

    clock.append(8)
    keeper.step()
    keeper.wait_until_rested()
    assert pauses[-1] == ("flush", 8) and clock[-1] < 8.2
