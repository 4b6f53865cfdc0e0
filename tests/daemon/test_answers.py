"""One reception, cut into an answer for each time stamp."""

from types import SimpleNamespace

import numpy as np

from pfdemod.daemon.answers import Answers, Outputs
from pfdemod.protocols import messages
from pfdemod.receiver.output import Reception
from pfdemod.receiver.receiver import Receiver


def test_stamps_soft_values_and_frame_starts_stay_with_their_symbols_across_turns():
    sent = []
    outlet = SimpleNamespace(send=sent.append, wants=lambda _: True, read_subscriptions=lambda: None)
    answers, receiver = Answers("a", Outputs(outlet)), Receiver()
    answers.expect(
        [
            messages.Samples(index, 10, np.dtype("<f4"), 2, b"", time_ns=stamp)
            for index, stamp in [(100, 1), (110, 1), (120, None), (130, 2)]
        ]
    )
    for index, count, starts in (100, 25, [3, 20]), (125, 15, [7]):
        llr = np.arange(index, index + count, dtype=np.float32)
        answers.send_symbols(
            receiver, Reception(index, index, np.ones(count, np.uint8), llr, np.array(starts), [])
        )

    headers = [messages.decode(frames).header for frames in sent[::2]]
    assert [(h["index"], h["count"], h.get("time_ns"), h.get("frame_starts")) for h in headers] == [
        (100, 20, 1, [3]),
        (120, 5, None, [0]),
        (125, 5, None, None),
        (130, 10, 2, [2]),
    ]
    assert [value for frames in sent[1::2] for value in messages.decode(frames).llr] == list(range(100, 140))
