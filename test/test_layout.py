from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("top", ["binaural_localization", "test", "testbed", "benchmarks"])
def test_no_folder_has_more_than_twenty_files(top):
    files = [path for path in (ROOT / top).rglob("*") if path.is_file() and path.suffix != ".pyc"]
    counts = Counter(str(path.parent.relative_to(ROOT)) for path in files)
    assert counts[top]
    assert {folder: count for folder, count in counts.items() if count > 20} == {}
