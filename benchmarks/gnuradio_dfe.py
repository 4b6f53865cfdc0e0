"""GNU Radio's decision feedback equaliser and a slicer, on one core. Debian's bindings need /usr/bin/python3.

    gnuradio_dfe.py SAMPLES.cf32 TRAINING.u8 BITS.u8 FORWARD FEEDBACK STEP

Normalised LMS, on the training and then on its own decisions. Prints the seconds of processor time.
"""

import os
import sys
import time
from pathlib import Path

import pmt
from gnuradio import blocks, digital, gr

samples, training, bits, forward, feedback, step = sys.argv[1:]
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
bpsk = digital.constellation_bpsk().base()
algorithm = digital.adaptive_algorithm_nlms(bpsk, float(step)).base()
known = [2 * bit - 1 for bit in Path(training).read_bytes()]
source = blocks.file_source(gr.sizeof_gr_complex, samples)
source.set_begin_tag(pmt.intern("training"))
graph = gr.top_block()
graph.connect(
    source,
    digital.decision_feedback_equalizer(int(forward), int(feedback), 1, algorithm, True, known, "training"),
    digital.constellation_decoder_cb(bpsk),
    sink := blocks.file_sink(gr.sizeof_char, bits),
)
start = time.process_time()
graph.run()
print(time.process_time() - start)
sink.close()
