"""Results kept on disk for as long as the code that made them stays the same."""

import hashlib
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import grimp
from joblib import Memory

_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
MEMORY = Memory(_HOME / "binaural_benchmarks", verbose=0)


@cache
def source_digest(*modules: str) -> str:
    """Of these modules of one package, and all that they import from it, however indirectly."""
    graph = grimp.build_graph(modules[0].partition(".")[0], cache_dir=None)
    names = sorted(set(modules).union(*map(graph.find_upstream_modules, modules)))
    sources = (Path(find_spec(name).origin).read_bytes() for name in names)
    return hashlib.sha256(b"".join(sources)).hexdigest()
