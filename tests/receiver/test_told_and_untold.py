"""Told nothing, a receiver reads what one reads that is told the mode and the carrier."""

import pytest
from scenes import random_case, received, troubled_case


def counts(case):
    """Frames when told and when not; and those that were never sent, or came twice."""
    untold = [frame.data for frame in received(case.samples, case.rate)[0]]
    right = len(set(untold) & set(case.sent))
    is_whole = right == len(case.sent)  # then a told link, which labours over the junk, cannot do better
    told = (
        case.sent if is_whole else [each.data for each in received(case.samples, case.rate, **case.told)[0]]
    )
    return len(set(told) & set(case.sent)), right, len(untold) - right


@pytest.mark.parametrize(
    ("make", "seeds"),
    [(random_case, range(1000, 1012)), (random_case, range(1012, 1024)), (troubled_case, range(1000, 1005))],
)
def test_in_random_scenes(make, seeds):
    told, untold, wrong = map(sum, zip(*(counts(make(seed)) for seed in seeds), strict=True))
    assert told > len(seeds)
    assert (untold >= 0.95 * told, wrong) == (True, 0), (told, untold)
