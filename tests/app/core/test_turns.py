from app.core import turns


def test_batches_grow_while_nobody_waits_and_shrink_at_once(app, monkeypatch):
    # Two readings for each turn. Only the fifteenth has to wait.
    readings = iter(time for turn in range(99) for time in (0, 0.02 if turn == 14 else 0.002))
    rests = []

    class Clock:
        monotonic, sleep = readings.__next__, rests.append

    monkeypatch.setattr(turns, "time", Clock)
    pace, batches = turns.Turns(), []
    for batch in pace.batches(range(119), 2):
        with pace.writing():
            batches.append(batch)
    assert [item for batch in batches for item in batch] == list(range(119))
    assert [len(batch) for batch in batches] == [2] * 12 + [30] * 3 + [2, 2, 1]
    assert rests[14] > 100 * max(rests[:14] + rests[15:])
