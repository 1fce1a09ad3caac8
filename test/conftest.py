import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    if "BINAURAL_DATA" not in os.environ:
        pytest.skip("needs measured data: set BINAURAL_DATA (docs/benchmarks.md)")
    return Path(os.environ["BINAURAL_DATA"])


@pytest.fixture(scope="session", autouse=True)
def private_model_cache(tmp_path_factory):
    """One for the whole run, so that parallel workers do not each build the same models."""
    own = tmp_path_factory.getbasetemp()
    run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(run / "cache"))
        yield
