from goldgate._util.backoff import backoff, jittered


def test_waits_grow_up_to_the_longest():
    assert [backoff(tries, 1, 5) for tries in (1, 2, 3, 4, 10_000)] == [1, 2, 4, 5, 5]
    assert backoff(3, 1, factor=4) == 16


def test_jitter_spreads_waits_and_keeps_to_what_a_service_asked():
    waits = {jittered(2) for _ in range(50)}
    assert len(waits) > 1
    assert all(1 <= wait <= 2 for wait in waits)
    assert all(7 <= jittered(2, at_least=7) <= 8 for _ in range(50))
