from inference.backends.local.speed import Meter, warn_of_slowness


def test_a_rate_follows_the_latest_replies_and_ignores_scraps():
    meter = Meter()
    meter.add(3, 10)
    assert meter.rate is None

    for seconds in (500, 10, 10, 10, 10, 10):
        meter.add(100, seconds)

    assert meter.rate == 10


def test_only_a_slow_machine_is_warned_of_and_with_its_speed():
    assert warn_of_slowness("Tale", reading=None, writing=None) == ""
    assert warn_of_slowness("Tale", reading=30, writing=9) == ""
    assert "reads 30.0 and writes 2.5 tokens" in warn_of_slowness("Tale", reading=30, writing=2.5)
    assert "it reads 6.0 tokens" in warn_of_slowness("Tale", reading=6, writing=None)
