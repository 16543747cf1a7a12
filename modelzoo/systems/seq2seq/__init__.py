"""The paper's neural systems: one network, one trainer and one beam search.

Shapes use one set of axis names: cases, source (words of the fact), target (words of the rationale), beam, hidden,
and positions (the target words of a whole batch, laid out step by step).
"""

import os

# Read when torch is imported. By default, idle OpenMP threads busy-wait for milliseconds, which makes training
# many times slower when another process, such as the web server, uses one of the cores.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")
