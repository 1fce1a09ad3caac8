import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from binaural_localization import Localizer, load_model
from binaural_localization.acoustics.synthetic import coloured_noise
from binaural_localization.simulation.robot import SimulatedRobot
from binaural_localization.simulation.scene_file import read_scene
from testbed.sounds import MODEL, talker

RATE = 16_000
FAN_AND_NECK = """
duration_s: 10
room: {rt60_s: 0.4}
fan: {azimuth_deg: 100, level_db: -40}
neck: {yaw_deg: {0: 0, 2.5: 0, 3.5: 60, 6: 60, 7.5: -60}}
"""


@pytest.mark.parametrize("seed", range(2))
def test_a_fan_is_no_source_after_the_neck_has_moved(tmp_path, seed):
    (tmp_path / "scene.yaml").write_text(FAN_AND_NECK)
    scene = read_scene(str(tmp_path / "scene.yaml"), seed)
    localizer = Localizer(load_model("kemar"), scene.sample_rate)
    for block in SimulatedRobot(scene).blocks():
        assert not any(e.active or e.sources for e in localizer.process(block.audio, block.yaw))


def test_a_dull_voice_in_steady_noise_is_active_within_a_fifth_of_a_second():
    prompt = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        words = talker(30, 1.4, RATE, seed)[round(0.4 * RATE) :]
        words = sosfilt(butter(2, 400, fs=RATE, output="sos"), words, axis=0)
        audio = np.pad(words / words.std(), ((2 * RATE, 0), (0, 0)))
        common, left, right = (coloured_noise(rng, len(audio), RATE) for _ in range(3))
        audio += 0.7 * (common[:, None] + 0.5 * np.column_stack([left, right]))
        active = [e.active for e in Localizer(load_model(MODEL), RATE).process(0.03 * audio)]
        assert not any(active[:50])
        prompt.append(any(active[50:55]))
    assert sum(prompt) >= 16
