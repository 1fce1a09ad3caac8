"""The fixtures are of an 8 cm sphere at every 30° of ±60°, as the first release wrote them."""

import json
from pathlib import Path

import numpy as np
import pytest

from binaural_localization import load_model
from binaural_localization.acoustics.sphere import sphere_responses
from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.evaluation.held_out import final_azimuth
from binaural_localization.evaluation.scores import errors_deg
from binaural_localization.model.file import save_model

FIXTURES = Path(__file__).parent / "fixtures"
SPHERE = sphere_responses(0.08).resampled(16_000)
LIMITS_DEG = {
    "spectral_parameters": 2,
    "spectral_posterior": 2,
    "spectral_two_bands": 4,
    "itld_posterior": 6,
    "itd_parameters": 4,
    "ild_posterior": 4,
    "cepstrum_posterior": 20,
}


@pytest.mark.parametrize(("kind", "limit"), LIMITS_DEG.items())
def test_every_kind_of_format_1_opens_whole_and_localizes(tmp_path, kind, limit):
    path = FIXTURES / f"format_1_{kind}.npz"
    with np.load(path) as stored:
        metadata = json.loads(str(stored["metadata"]))
    save_model(load_model(path), tmp_path / "saved.npz")
    for model in (load_model(path), load_model(tmp_path / "saved.npz")):
        assert metadata["format"] == 1
        assert (model.origin, model.training) == (metadata["origin"], metadata["training"])
        assert model.bands.tolist() == metadata["bands"]
        assert model.measured_azimuths.tolist() == metadata["measured_azimuths"]
        for azimuth in np.radians([-45, 0, 15]):
            rng = np.random.default_rng(1)
            found = final_azimuth(model, speech_like(rng, 1, 16_000), SPHERE.nearest(azimuth), rng)
            assert errors_deg(found, azimuth) <= limit
