"""Runs the benchmarks named on the command line, or all the quick ones, and prints a table for each."""

import sys
from importlib import import_module

from benchmarks.timing import show

TOPICS = "library", "sockets", "files", "decoders", "cleaning", "band", "gdv"

if unknown := set(sys.argv[1:]) - set(TOPICS):
    sys.exit(f"no such benchmark: {', '.join(sorted(unknown))}; choose from {', '.join(TOPICS)}")
for topic in sys.argv[1:] or TOPICS:
    print(f"\n## {topic}\n", flush=True)
    show(import_module(f"benchmarks.{topic}").rows())
