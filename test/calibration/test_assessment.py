import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from binaural_localization.acoustics.sphere import pair_responses
from binaural_localization.calibration.assessment import assess
from binaural_localization.calibration.delay_curve import fit_curve
from binaural_localization.calibration.output import fit
from binaural_localization.calibration.takes import Flaw, hear_takes
from testbed.sounds import late
from testbed.takes import RATE, changed, errors, take

FIVE = (-60, -30, 0, 30, 60)


def verdict_on(takes):
    return assess(hear_takes(takes))


def flaws(verdict):
    return {one.name: one.flaw for one in verdict.takes if one.flaw}


def test_each_bad_take_is_named_and_the_rest_is_used():
    takes = [take(degrees, fan=0.2) for degrees in (-70, -45, -15, 0, 0, 20, 45, 70)]
    takes += [
        take(10, "nothing", fan=0.2),
        changed(take(-15, label=-16), lambda audio: np.clip(300 * audio, -1, 1)),
        take(-45, label=44),
        take(20, label=21, hiss=30),
        changed(take(70, label=69), lambda audio: audio * [1, 0]),
    ]
    verdict = verdict_on(takes)
    assert flaws(verdict) == {
        "10": Flaw.SILENT,
        "-16": Flaw.CLIPPED,
        "44": Flaw.MISLABELLED,
        "21": Flaw.NOISY,
        "69": Flaw.DEAD_RIGHT,
    }
    assert math.degrees(verdict.takes[10].heard_at) == pytest.approx(-45, abs=6)
    assert 0 < verdict.error_deg < 3
    assert "Arc covered: -70° to +70°, in 7 directions." in verdict.summary()


def test_steady_noise_beside_a_fan_with_one_ear_inverted_gives_a_good_model():
    def inverted(audio):
        return audio * [1, -1]

    takes = [changed(take(degrees, "noise", fan=0.3), inverted) for degrees in FIVE]
    takes[1].audio[8000:20_000] += 3 * take(80, seconds=0.75).audio
    verdict = verdict_on(takes)
    assert not flaws(verdict)
    assert "inverted polarity" in " ".join(verdict.notes)
    assert errors(fit(verdict, ""), [-50, -15, 10, 45], inverted).max() < 4


def test_a_delay_that_goes_the_long_way_round_the_head_is_no_wrong_label():
    azimuths = np.radians(np.arange(-168, 180, 24))
    delays = 3e-4 * (np.sin(azimuths) + np.arcsin(np.sin(azimuths)) / 2)[:, None]
    delays[[3, 12]] *= 1.5  # At -96° and 120°.
    delays[8] = delays[11]  # The take labelled 24° is from 96°.
    assert np.flatnonzero(fit_curve(azimuths, delays).strays(azimuths, delays) > 1).tolist() == [8]


def test_a_dull_machine_under_rumble_makes_good_takes():
    rng = np.random.default_rng(0)

    def below(hertz, audio):
        return sosfilt(butter(4, hertz, fs=RATE, output="sos"), audio, axis=0)

    def machine(audio):
        swell = 1 + np.sin(np.arange(len(audio)) / 2000)[:, None]
        rumble = below(150, rng.normal(0, [0.1, 0.02], audio.shape)) * swell
        return below(650, audio) + rumble + rng.normal(0, 0.002, audio.shape)

    verdict = verdict_on([changed(take(degrees, "noise"), machine) for degrees in FIVE])
    assert not flaws(verdict) and verdict.error_deg < 8


def test_a_late_channel_is_named_and_not_trained_on():
    takes = [changed(take(degrees), lambda audio: late(audio, 12)) for degrees in FIVE]
    assert "One channel is later" in verdict_on(takes).failure


def test_a_head_that_sounds_the_same_from_behind_keeps_only_its_front():
    pair = pair_responses(0.1).resampled(RATE)
    circle = [take(degrees, on=pair, seconds=1.5) for degrees in range(-160, 180, 40)]
    verdict = verdict_on([*circle, take(180, on=pair, seconds=1.5)])
    assert np.cos(verdict.responses.azimuths).min() > -0.1
    assert verdict.error_deg < 5


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda degrees: take(-degrees, label=degrees), "--clockwise"),
        (lambda degrees: changed(take(degrees), np.fliplr), "--swap-channels"),
        (lambda degrees: changed(take(degrees), lambda audio: audio[:, [0, 0]]), "are: mono"),
        (lambda degrees: changed(take(degrees), np.zeros_like), "are: silent"),
        (lambda degrees: take(degrees, "nothing"), "are: silent"),
        (lambda degrees: take(degrees, seconds=0.05), "binaural train"),
        (lambda degrees: take(degrees, "nothing", fan=1), "from the same place"),
        (lambda degrees: take(degrees, "speech" if degrees <= 0 else "nothing"), "Only 3 of 5"),
        (lambda degrees: replace(take(degrees), azimuth=degrees / 3000), "too close together"),
    ],
)
def test_a_run_that_cannot_give_a_good_model_fails_with_its_cause(make, cause):
    verdict = verdict_on([make(degrees) for degrees in FIVE])
    assert verdict.responses is None
    assert cause in verdict.failure


def test_labels_that_are_all_off_are_remarked_on():
    verdict = verdict_on([take(degrees + 20, label=degrees) for degrees in (-60, 0, 30)])
    assert "Sound labelled 0° reaches the ears as if from +" in " ".join(verdict.notes)


def test_a_head_that_sounds_different_from_behind_keeps_the_full_circle():
    verdict = verdict_on([take(degrees, seconds=1.5) for degrees in range(-160, 200, 40)])
    assert len(verdict.responses.azimuths) == 9
    assert "told apart" in " ".join(verdict.notes)


def test_labels_that_are_all_far_off_are_refused():
    verdict = verdict_on([take(degrees + 55, label=degrees) for degrees in (-90, -55, -25, 0)])
    assert "Count the labels from straight ahead" in verdict.failure
