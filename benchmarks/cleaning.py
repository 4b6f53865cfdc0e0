"""What interference costs in time: `Receiver` under each trouble, beside the same link when calm."""

import time
from collections.abc import Iterator

from benchmarks.timing import Row, show
from benchmarks.traffic import CASES, LINKS, applies, traffic
from benchmarks.troubles import receive

REPEATS = 2


def rows() -> Iterator[Row]:
    calm = {name: share_of_a_core(name, "calm") for name in LINKS}
    for case in list(CASES)[1:]:
        shares = {name: share_of_a_core(name, case) for name in LINKS if applies(case, LINKS[name])}
        name = max(shares, key=shares.__getitem__)
        yield Row(f"{case}: {name}", shares[name], "% of a core", "calm", calm[name])


def share_of_a_core(link: str, case: str) -> float:
    sent, seconds = traffic(LINKS[link], case), []
    for _ in range(REPEATS):
        start = time.process_time()
        receive(sent.samples, sent.wave)
        seconds.append(time.process_time() - start)
    return 100 * min(seconds) * sent.wave.sample_rate / len(sent.samples)


if __name__ == "__main__":
    show(rows())
