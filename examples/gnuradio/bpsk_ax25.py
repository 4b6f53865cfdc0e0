#!/usr/bin/python3
"""Count the AX.25 frames in a BPSK recording twice: with pfdemod's decisions, and with GNU Radio's slicer.

Start the daemon first:

    pfdemod run --blind --input-format gnuradio --dtype complex --bits-output tcp://127.0.0.1:5560
"""

import argparse
import sys
import time

import pmt
from gnuradio import blocks, digital, filter, gr, zeromq

ROLLOFF = 0.35
JOIN_SECONDS = 1.0  # a PUB socket drops what it is given before its subscriber has joined
PATIENCE_SECONDS = 10.0
MIN_FRAME_BYTES, MAX_FRAME_BYTES = 15, 1000


class Receiver(gr.top_block):
    """audio -> timing and carrier recovery -> symbols, which go both to a slicer and to pfdemod."""

    def __init__(self, options):
        super().__init__()
        audio = blocks.wavfile_source(options.recording)
        rate = audio.sample_rate()
        symbols = self._recover_symbols(audio, rate, options)

        self.slicer_bits = blocks.vector_sink_b()
        self.connect(symbols, blocks.complex_to_real(), digital.binary_slicer_fb(), self.slicer_bits)

        self.pfdemod_bits = blocks.vector_sink_b()
        self.connect(symbols, zeromq.pub_sink(gr.sizeof_gr_complex, 1, options.symbols, pass_tags=True))
        self.connect(zeromq.sub_source(gr.sizeof_char, 1, options.bits), self.pfdemod_bits)

    def _recover_symbols(self, audio, rate, options):
        baud = options.baud
        decimation = max(1, int(rate / baud / 5))
        per_symbol = rate / decimation / baud
        channel = filter.firdes.low_pass(1, rate, 0.8 * baud, 0.2 * baud)
        baseband = filter.freq_xlating_fir_filter_fcf(decimation, channel, options.carrier, rate)
        self.connect(audio, blocks.throttle(gr.sizeof_float, options.speed * rate), baseband)

        # The loops' gains assume unit power. The constant keeps exact silence from dividing by zero.
        levelled = blocks.divide_cc()
        level = blocks.rms_cf(0.02 / per_symbol)
        self.connect(baseband, (levelled, 0))
        self.connect(baseband, level, blocks.add_const_ff(1e-9), blocks.float_to_complex(), (levelled, 1))

        pulse = filter.firdes.root_raised_cosine(1, per_symbol, 1, ROLLOFF, int(11 * per_symbol))
        timing = digital.symbol_sync_cc(digital.TED_GARDNER, per_symbol, 0.02, 1, 1, 0.005 * per_symbol)
        carrier = digital.costas_loop_cc(options.loop_bandwidth, 2)
        self.connect(levelled, filter.fir_filter_ccf(1, pulse), timing, carrier)
        return carrier

    def receive(self):
        """A ZMQ source never ends, so stop once the symbols have, and every bit is back or overdue."""
        time.sleep(JOIN_SECONDS)
        self.start()
        counts, changed = None, time.monotonic()
        while True:
            time.sleep(0.1)
            sent, returned = self.slicer_bits.nitems_read(0), self.pfdemod_bits.nitems_read(0)
            if (sent, returned) != counts:
                counts, changed = (sent, returned), time.monotonic()
            if time.monotonic() - changed > (1 if 0 < sent == returned else PATIENCE_SECONDS):
                break
        self.stop()
        self.wait()
        return self.slicer_bits.data(), self.pfdemod_bits.data()


def find_frames(bits, scrambled):
    """NRZI, G3RUH and HDLC. NRZI makes the polarity, which a blind receiver cannot know, irrelevant."""
    padding = [0] * 32 * MAX_FRAME_BYTES  # the deframer leaves its last stretch of input unread
    chain = [blocks.vector_source_b([*bits, *padding]), digital.diff_decoder_bb(2, digital.DIFF_NRZI)]
    if scrambled:
        chain.append(digital.descrambler_bb(0x21, 0, 16))
    deframer, frames = digital.hdlc_deframer_bp(MIN_FRAME_BYTES, MAX_FRAME_BYTES), blocks.message_debug()
    flowgraph = gr.top_block()
    flowgraph.connect(*chain, deframer)
    flowgraph.msg_connect(deframer, "out", frames, "store")
    flowgraph.run()
    return [
        bytes(pmt.u8vector_elements(pmt.cdr(frames.get_message(n)))) for n in range(frames.num_messages())
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recording", help="a WAV file of SSB audio")
    parser.add_argument("--baud", type=float, required=True)
    parser.add_argument("--carrier", type=float, required=True, help="the audio carrier, in Hz")
    parser.add_argument("--g3ruh", action="store_true", help="the link is scrambled")
    parser.add_argument("--loop-bandwidth", type=float, default=0.15, help="of the Costas loop")
    parser.add_argument("--speed", type=float, default=1, help="times real time")
    parser.add_argument("--symbols", default="tcp://127.0.0.1:5555", help="the daemon's --input")
    parser.add_argument("--bits", default="tcp://127.0.0.1:5560", help="the daemon's --bits-output")
    options = parser.parse_args()

    slicer_bits, pfdemod_bits = Receiver(options).receive()
    for name, bits in ("slicer", slicer_bits), ("pfdemod", pfdemod_bits):
        print(f"{name}: {len(find_frames(bits, options.g3ruh))} frames from {len(bits)} bits")
    if not pfdemod_bits:
        sys.exit(f"No bits came back on {options.bits}. Is the daemon running? See --help.")


if __name__ == "__main__":
    main()
