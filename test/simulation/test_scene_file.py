import math

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from binaural_localization.acoustics.array import array_responses
from binaural_localization.acoustics.rooms import convolve
from binaural_localization.acoustics.sphere import pair_responses
from binaural_localization.errors import BinauralError
from binaural_localization.simulation import household, scene_assets
from binaural_localization.simulation.pose import Pose
from binaural_localization.simulation.robot import SimulatedRobot
from binaural_localization.simulation.scene import Failure, Wall
from binaural_localization.simulation.scene_file import read_scene, shipped_scenes

TALKER = "talkers:\n  - {sound: cards, azimuth_deg: 45}\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "scene.yaml").write_bytes(text.encode(encoding))
        return read_scene(tmp_path / "scene.yaml")

    return read


@pytest.mark.parametrize("name", shipped_scenes())
def test_shipped_scenes_play(name):
    robot = SimulatedRobot(read_scene(name))
    levels = [robot.advance().audio.std() for _ in range(75)]
    assert max(levels) > 5 * levels[0] > 0


def test_every_field_is_read_in_its_unit(read, tmp_path):
    soundfile.write(
        tmp_path / "my voice.wav", np.sin(np.arange(88_200))[:, None] * [1, 0.5], 44_100
    )
    scene = read("""
        duration_s: 60
        sample_rate: 24000
        seed: 7
        head: {radius_m: 0.06, ears_deg: [100, -80], gains_db: [0, -20]}
        neck: {limits_deg: [-30, 45], max_speed_deg_s: 90, yaw_deg: {1: 0, 2: 45}}
        room: {rt60_s: 0.5, direct_to_reverberant_db: 3}
        talkers:
          - {sound: my voice.wav, from_s: 0.5, start_s: 2, azimuth_deg: {2: 0, 4: -90},
             level_db: -20}
        noises:
          - {sound: synthetic, azimuth_deg: 10, duration_s: 30}
        fan: {azimuth_deg: 90}
        servo: {level_db: -33, azimuth_deg: 180}
        clicks: {per_minute: 5}
        door_slams: {per_minute: 2}
        diffuse_noise_db: -55
        microphone_noise_db: -66
    """)
    assert (scene.duration, scene.sample_rate, scene.seed) == (60, 24_000, 7)
    left, right = np.sum(scene.head.impulses**2, axis=(0, 1))
    assert left / right == pytest.approx(100, rel=0.01)
    assert (scene.neck.highest, scene.neck.speed) == (math.pi / 4, math.pi / 2)
    assert scene.neck.course.at(1.5) == math.pi / 8
    assert (scene.room.rt60_s, scene.servo.azimuth_deg, scene.servo.level_db) == (0.5, 180, -33)
    (talker,) = scene.talkers
    assert (talker.end, talker.level_db, len(talker.signal)) == (3.5, -20, 36_000)
    assert scene.bearings(3) == [pytest.approx(-math.pi / 4)]
    assert [x.name for x in scene.noises] == ["synthetic", "fan", *["click"] * 5, *["slam"] * 2]
    assert (scene.diffuse_noise_db, scene.microphone_noise_db) == (-55, -66)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TALKER.replace("\n", "\r\n"), "utf-8-sig"),
        *((TALKER.replace("45", number), "utf-8") for number in ("045", "+45", "4.5e1", '"45"')),
    ],
)
def test_a_scene_as_people_save_and_type_it(read, text, encoding):
    assert read(text, encoding).bearings(1) == [pytest.approx(math.pi / 4)]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_scene_in_another_encoding_is_refused(read, encoding):
    with pytest.raises(BinauralError, match="is not UTF-8 text"):
        read(f"# Café\n{TALKER}", encoding)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("just words", "must hold `name: value`"),
        ("room:\n\trt60_s: 1", "line 2: this is not YAML"),
        ("[" * 5000, "nested too deeply"),
        ("#" * 300_000, "larger than 256 KiB"),
        ("seed: 1", "has no duration_s"),
        (TALKER + "duraton_s: 4", "line 3: .* Use duration_s"),
        (TALKER + TALKER, "given twice: talkers"),
        (TALKER + "duration_s: 2,5", "line 3: 'duration_s' .* decimal point.* not '2,5'"),
        (TALKER + "duration_s: .nan", "'duration_s' .* not '.nan'"),
        (TALKER + "duration_s: 1e9", "from 0.1 to 86400"),
        (TALKER + "head: missing.sofa", "line 3: head cannot be used"),
        (TALKER + "head: sphere:9", "line 3: head .* 'radius_m' .* not 9"),
        (TALKER + "head: {radius_m: 9}", "line 3: 'radius_m' .* not 9"),
        (TALKER + "head: {radius_m: 0.1, spacing_m: 0.1}", "line 3: .* not both"),
        (TALKER + "head: {radius_m: 0.1, gains_db: [1]}", "line 3: .* has 1 entries. Give 2"),
        (TALKER.replace("sound: cards, ", ""), "line 2: 'sound' must be set"),
        (TALKER.replace("45", "45, from_s: 900"), "line 2: from_s .* recording ends"),
        (TALKER.replace("45", "{1: 0, 1.0: 5}"), "line 2: .* given twice"),
        (TALKER + "neck: {yaw_deg: 120}", "past the neck's limits"),
        (TALKER + "neck: {limits_deg: [90, -90]}", "lowest, highest"),
        (TALKER.replace("45", "{3: 0, 1: 5}"), "times that do not rise"),
        (TALKER.replace("45", "45, elevation_deg: 80"), "line 2: elevation_deg .* -40° to 60°"),
        (TALKER + "head: array:respeaker", "line 3: head .* array:respeaker_usb"),
        (TALKER + "neck: {tilt_deg: 10}", "line 3: .* Add tilt_limits_deg"),
        (TALKER + "neck: {tilt_limits_deg: [0, 20], tilt_deg: 30}", "Widen tilt_limits_deg"),
        (TALKER + "neck: {tilt_limits_deg: [-0.5, 0.8]}", "line 3: .* in degrees"),
        (TALKER + "dead_microphones: [{microphone: 2}]", "line 3: .* microphones 0 to 1"),
        (TALKER + "neck: {limits_deg: [20, 120]}\nmicrophones_on: body", "with 0 between them"),
        (TALKER.replace("cards", "~old.wav"), "line 2: .* no file .*~old.wav"),
        (TALKER + "loudspeaker: {}", "line 3: 'says' must be set"),
        ("televisions: [{azimuth_deg: 0}]", "has no duration_s"),
        (TALKER + "walls: [{azimuth_deg: 90}]", "line 3: 'distance_m' must be set"),
        (TALKER.replace("cards", "nobody.wav"), "line 2: .* no file .*nobody.wav"),
        ("talkers: [&a {sound: cards, azimuth_deg: 0}" + ", *a" * 20 + "]", "more than 16"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named_with_its_line(read, text, message):
    with pytest.raises(BinauralError, match=message):
        read(text)


def test_a_geometric_head_is_named_as_its_model_is(read):
    assert read(TALKER + "head: pair:0.058").head.origin == "pair:0.058"


def test_recordings_past_the_limit_are_refused(read, monkeypatch):
    monkeypatch.setattr(scene_assets, "MAX_RECORDED_SECONDS", 3)
    with pytest.raises(BinauralError, match="pass 3 s"):
        read(TALKER)


def test_heights_and_walls_are_read_in_their_units(read):
    scene = read("""
        talkers: [{sound: cards, azimuth_deg: 0, elevation_deg: 45, distance_m: 2}]
        noises: [{sound: cards, azimuth_deg: 0, elevation_deg: -45}]
        fan: {azimuth_deg: 0, elevation_deg: 60}
        walls:
          - {azimuth_deg: 90, distance_m: 0.4}
          - {elevation_deg: -90, distance_m: 0.2, absorption: 0.5}
    """)
    heights = [math.degrees(sound.elevation) for sound in scene.talkers + scene.noises]
    assert heights == pytest.approx([45, -45, 60])
    assert scene.talkers[0].distance == 2
    assert scene.walls == (
        Wall(distance_m=0.4, azimuth_deg=90),
        Wall(distance_m=0.2, elevation_deg=-90, absorption=0.5),
    )


def test_the_shipped_head_sounds_as_measured_from_above(read):
    scene = read("talkers: [{sound: synthetic, azimuth_deg: 80, elevation_deg: 60, duration_s: 1}]")
    audio = np.concatenate([block.audio for block in SimulatedRobot(scene).blocks()])
    other = scene.head.off_plane
    measured = other.impulses[np.isclose(np.degrees(other.azimuths), 80) & (other.elevations > 1)][
        0
    ]
    expected = convolve(scene.talkers[0].signal[:16_000], measured)
    for ear in (0, 1):
        match = correlate(audio[:, ear], expected[:, ear]).max()
        assert match > 0.99 * np.linalg.norm(audio[:, ear]) * np.linalg.norm(expected[:, ear])


def write_head(folder, head, degrees, change=lambda impulse, index: impulse):
    folder.mkdir()
    for index, one in enumerate(degrees):
        impulse = change(head.nearest(math.radians(one)) / 2, index)
        soundfile.write(folder / f"{one}.wav", impulse, head.sample_rate, "FLOAT")


def heard_with(read, head, degrees):
    talker = f"talkers: [{{sound: cards, azimuth_deg: {degrees}}}]"
    blocks = SimulatedRobot(read(f"{talker}\nduration_s: 0.6\nhead: {head}")).blocks()
    return np.concatenate([block.audio for block in blocks])


def test_a_head_measured_only_at_ear_level_refuses_a_height(read, tmp_path):
    write_head(tmp_path / "head", pair_responses(0.1), (-60, 0, 60))
    with pytest.raises(BinauralError, match=r"line 2: elevation_deg .* only from 0° to 0°"):
        read(TALKER.replace("45", "45, elevation_deg: 30") + "head: head")


@pytest.mark.parametrize("taps", [350, 2000])
def test_responses_that_begin_at_different_times_are_all_heard(read, tmp_path, taps):
    def late(impulse, index):
        return np.pad(impulse, ((taps * index, taps * (2 - index)), (0, 0)))

    write_head(tmp_path / "head", pair_responses(0.1), (-60, 0, 60), late)
    levels = [heard_with(read, "head", degrees).std() for degrees in (-60, 0, 60)]
    assert min(levels) > 0.9 * max(levels)


@pytest.mark.parametrize(
    ("degrees", "gain", "message"),
    [((-60, 0, 60), 0, "silent"), ((-60, 0, 60), math.nan, "not a number"), ((0,), 1, "too few")],
)
def test_responses_that_cannot_give_the_truth_are_refused(read, tmp_path, degrees, gain, message):
    write_head(tmp_path / "head", pair_responses(0.1), degrees, lambda x, index: x * gain**index)
    with pytest.raises(BinauralError, match=f"line 3: head .*{message}"):
        read(TALKER + "head: head")


def test_an_array_that_was_measured_in_front_hears_a_talker_behind_it(read, tmp_path):
    cross = 0.1 * np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])
    write_head(tmp_path / "head", array_responses(cross), range(-90, 91, 30))
    front, _, rear, _ = heard_with(read, "head", 150).T
    lead = correlate(rear, front).argmax() + 1 - len(front)
    assert lead == pytest.approx(0.2 * math.cos(math.radians(150)) / 343 * 16_000, abs=0.6)


def test_a_home_is_read_in_its_units(read):
    scene = read("""
        neck: {tilt_limits_deg: [-30, 45], tilt_deg: {1: 0, 2: 45}}
        sounds: [{sound: Doorbell, azimuth_deg: 90, start_s: 1}]
        televisions: [{azimuth_deg: -90, elevation_deg: 10, start_s: 0.5}]
        loudspeaker:
          fixed_to: body
          distance_m: 0.4
          says: [{sound: cards, start_s: 2, duration_s: 4}]
        dead_microphones: [{microphone: 1, start_s: 3, duration_s: 2, hiss_db: -70}]
    """)
    assert scene.duration == scene.televisions[0].end == 7
    assert (scene.tilt.highest, scene.tilt.course.at(1.5)) == (math.pi / 4, math.pi / 8)
    assert scene.truth(2, Pose()) == {
        "truth": [pytest.approx((-math.pi / 2, math.radians(10)))],
        "other_sounds": [pytest.approx((math.pi / 2, 0))],
    }
    (voice,) = scene.own_voice
    assert (voice.start, voice.end, voice.distance, scene.loudspeaker_on) == (2, 6, 0.4, "body")
    assert scene.failures == (Failure(1, 3, 5, -70),)


@pytest.mark.parametrize("rate", [8000, 48_000])
@pytest.mark.parametrize("name", household.SOUNDS)
def test_household_sounds_begin_at_once_and_last_as_long_at_any_rate(name, rate):
    sound, usual = (household.SOUNDS[name](np.random.default_rng(0), x) for x in (rate, 16_000))
    assert len(sound) / rate == pytest.approx(len(usual) / 16_000, abs=0.001)
    assert sound[: rate // 2].std() > 0.3 * sound.std() > 0


def test_a_device_sends_its_microphones_among_its_other_channels(read):
    scene = read(TALKER + "head: array:respeaker_usb")
    audio = np.array([[1, 2, 3, 6]], np.float32)
    assert scene.stream(audio).tolist() == [[3, 1, 2, 3, 6, 3]]


def test_an_arrays_file_lies_beside_the_scene(read, tmp_path):
    geometry = tmp_path / "My Array.yaml"
    geometry.write_text("microphones: [[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0]]\nchannels: [2, 0, 1]")
    scene = read(TALKER + "head: array:My Array.yaml")
    assert scene.stream(np.array([[1, 2, 3]], np.float32)).tolist() == [[2, 3, 1]]
    assert geometry in scene.files
    assert scene.array_model == f"array:{geometry}"


def test_a_head_may_be_a_folder_of_multichannel_responses(read, tmp_path):
    (tmp_path / "head").mkdir()
    array = array_responses(np.array([[0.05, 0, 0], [0, 0.05, 0], [0, -0.05, 0]]))
    for degrees in range(-150, 181, 30):
        impulse = array.nearest(math.radians(degrees))
        soundfile.write(tmp_path / "head" / f"{degrees}.wav", impulse / 2, array.sample_rate)
    scene = read("head: head\ntalkers: [{sound: synthetic, azimuth_deg: 135, duration_s: 1}]")
    audio = np.concatenate([block.audio for block in SimulatedRobot(scene).blocks()])
    lags = [np.argmax(correlate(audio[:, one], audio[:, 1])) - len(audio) + 1 for one in (0, 2)]
    assert lags == [3, 3]  # 0.1 m / √2 at 16 kHz
