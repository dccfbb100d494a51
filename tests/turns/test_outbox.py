import threading

from turns.outbox import Outbox

PATIENCE_SECONDS = 60


def test_a_stalled_outbox_keeps_nobody_waiting_and_keeps_the_order():
    sent, back = [], threading.Event()
    outbox = Outbox("numbers", lambda batch: back.wait() and sent.extend(batch))

    for number in range(100):
        outbox.put(number)
    assert sent == []
    back.set()

    assert outbox.flush(PATIENCE_SECONDS)
    assert sent == list(range(100))


def test_an_outage_loses_its_items_and_is_logged_once(caplog):
    sent = []
    outbox = Outbox("numbers", lambda batch: sent.append(6 // batch[0]))

    for number in (0, 0, 2):
        outbox.put(number)
        outbox.flush(PATIENCE_SECONDS)

    assert sent == [3]
    assert caplog.text.count("Redis takes no numbers") == 1
