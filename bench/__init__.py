"""Benchmarks: eindb over HTTP beside its peers, in one run. See docs/performance.md."""

import os

# Both must be set before the libraries load. Without huge pages PyTorch is up to four times slower,
# and threads that spin after a peer's turn would take the cores from whoever is timed next.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
