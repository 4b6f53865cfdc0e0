"""Prints the seconds that GNU Radio's LMS equaliser and a slicer take over a cf32 file, on one core.

The shortest equaliser that does the job: one complex tap, adapting on its own decisions.
Debian's bindings need /usr/bin/python3.
"""

import os
import sys
import time

from gnuradio import blocks, digital, gr

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
bpsk = digital.constellation_bpsk().base()
graph = gr.top_block()
graph.connect(
    blocks.file_source(gr.sizeof_gr_complex, sys.argv[1]),
    digital.linear_equalizer(1, 1, digital.adaptive_algorithm_lms(bpsk, 0.001).base(), True, [], ""),
    digital.constellation_decoder_cb(bpsk),
    blocks.null_sink(gr.sizeof_char),
)
start = time.perf_counter()
graph.run()
print(time.perf_counter() - start)
