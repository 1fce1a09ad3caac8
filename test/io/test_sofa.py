import h5py
import numpy as np
import pytest
from scipy.io import savemat

from binaural_localization.acoustics.direct_sound import interaural_differences
from binaural_localization.angles import unit_vectors
from binaural_localization.errors import BinauralError
from binaural_localization.io.cipic import read_cipic
from binaural_localization.io.response_sources import read_responses
from binaural_localization.io.sofa import read_sofa
from binaural_localization.training.mirroring import MirroredLabelsError, check_labels

RING = np.array([[0, 0, 1], [90, 0, 1], [180, 0, 1], [270, 0, 1]], float)


def write(path, positions=RING, kind="spherical", ears=2, data_type="FIR", **variables):
    """Each response is one tap, whose height is its row plus one."""
    impulses = np.zeros((len(positions), ears, 32))
    impulses[:, :, 4] = 1 + np.arange(len(positions))[:, None]
    contents = {"Data.IR": impulses, "Data.SamplingRate": [48_000.0], "SourcePosition": positions}
    with h5py.File(path, "w") as file:
        file.attrs["DataType"] = data_type
        for name, value in {**contents, **variables}.items():
            file[name] = value
        file["SourcePosition"].attrs["Type"] = kind
    return path


def rows_by_degree(path):
    head = read_sofa(path)
    return dict(zip(np.degrees(head.azimuths).round(), head.impulses[:, 4, 0] - 1, strict=True))


def test_the_farthest_ring_at_ear_level_is_read(tmp_path):
    positions = np.vstack([RING * [1, 1, 0.3], RING + np.array([0, 30, 0]), RING, [360, 0, 1]])
    assert rows_by_degree(write(tmp_path / "a.sofa", positions)) == {0: 8, 90: 9, 180: 10, -90: 11}


def test_a_radius_of_zero_still_gives_a_direction_and_a_point_at_the_centre_none(tmp_path):
    flat = write(tmp_path / "a.sofa", RING * [1, 1, 0], ListenerPosition=np.zeros((1, 3)))
    with h5py.File(flat, "a") as file:
        file["ListenerPosition"].attrs["Type"] = "spherical"
    assert rows_by_degree(flat) == {0: 0, 90: 1, 180: 2, -90: 3}
    with pytest.raises(BinauralError, match="SourcePosition"):
        read_sofa(write(tmp_path / "b.sofa", 0 * RING, "cartesian"))


def test_half_a_head_is_mirrored_above_the_plane_too(tmp_path):
    positions = [[-5, 0, 1], [0, 0, 1], [5, 0, 1], [90, 0, 1], [180, 0, 1], [40, 30, 1]]
    head = read_responses(write(tmp_path / "a.sofa", positions))
    assert np.degrees(head.azimuths).round().tolist() == [-90, -5, 0, 5, 90, 180]
    assert np.degrees(head.off_plane.azimuths).round().tolist() == [-40, 40]


def test_other_elevations_are_read_at_their_farthest(tmp_path):
    others = [[90, 30, 0.3], [90, 30, 1], [270, -45, 1], [0, 80, 1], [0, -60, 1]]
    other = read_sofa(write(tmp_path / "a.sofa", np.vstack([RING, others]))).off_plane
    assert np.degrees([other.azimuths, other.elevations]).round().tolist() == [[90, -90], [30, -45]]
    assert (other.impulses[:, 4, 0] - 1).tolist() == [5, 6]
    assert read_sofa(write(tmp_path / "level.sofa")).off_plane is None


@pytest.mark.parametrize(
    ("name", "value", "left"), [("Data.IR", np.nan, 3), ("Data.IR", 0, 3), ("Data.Delay", 1e12, 0)]
)
def test_a_fault_off_the_plane_does_not_cost_the_plane(tmp_path, name, value, left):
    positions = np.vstack([RING, RING + np.array([0, 30, 0])])
    path = write(tmp_path / "a.sofa", positions, **{"Data.Delay": np.zeros((8, 2))})
    with h5py.File(path, "a") as file:
        file[name][7] = value
    head = read_sofa(path)
    assert len(head.azimuths) == 4
    assert len(head.off_plane.azimuths if head.off_plane else []) == left


def test_too_many_elevations_are_thinned_evenly(tmp_path, monkeypatch):
    monkeypatch.setattr("binaural_localization.io.sofa.OFF_PLANE_SAMPLES", 64 * 500)
    grid = [[turn, rise, 1] for turn in range(0, 360, 5) for rise in range(-40, 61, 5)]
    head = read_sofa(write(tmp_path / "a.sofa", np.array(grid, float)))
    kept = unit_vectors(head.off_plane.azimuths, head.off_plane.elevations)
    nearest = (unit_vectors(*np.radians(grid).T[:2]) @ kept.T).max(axis=1)
    assert len(head.azimuths) == 72
    assert len(kept) <= 500
    assert np.degrees(np.arccos(nearest.min())) < 15


def test_a_head_that_turns_left_hears_a_fixed_source_on_its_right(tmp_path):
    views = [[1, 0, 0], [0, 1, 0], [0, -1, 0]]
    path = write(
        tmp_path / "a.sofa",
        [[3.0, 1, 1]] * 3,
        "cartesian",
        ListenerView=views,
        ListenerPosition=[[1, 1, 1]],
    )
    assert rows_by_degree(path) == {0: 0, -90: 1, 90: 2}


def test_delays_kept_apart_go_into_the_responses(tmp_path):
    delays = [[200, 200], [200, 224.5], [200, 200], [224.5, 200]]
    itds, _ = interaural_differences(read_sofa(write(tmp_path / "a", **{"Data.Delay": delays})))
    np.testing.assert_allclose(itds * 48_000, [-24.5, 0, 24.5, 0], atol=0.1)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"positions": RING + np.array([0, 30, 0])}, "no usable horizontal plane"),
        ({"ears": 9}, "9 receivers.*--ears"),
        ({"data_type": "SOS"}, "only FIR and TF"),
        ({"Data.SamplingRate": [0.0]}, "sample rate"),
        ({"Data.IR": np.full((4, 2, 8), np.nan)}, "NaN"),
        ({"Data.Delay": [[0, 1e12]]}, "Data.Delay"),
        ({"Data.IR": np.zeros(4)}, "not a readable SOFA"),
    ],
)
def test_unusable_files_are_refused_with_the_reason(tmp_path, options, reason):
    with pytest.raises(BinauralError, match=reason):
        read_sofa(write(tmp_path / "a.sofa", **options))


def test_a_small_file_that_declares_terabytes_is_refused_unread(tmp_path):
    with h5py.File(write(tmp_path / "a.sofa"), "a") as file:
        del file["Data.IR"]
        file.create_dataset("Data.IR", (4, 2, 10**11), float, chunks=(1, 1, 1024))
    with pytest.raises(BinauralError, match="shorter responses"):
        read_sofa(tmp_path / "a.sofa")


@pytest.mark.parametrize("reader", [read_sofa, read_cipic])
@pytest.mark.parametrize("contents", [b"", b"<html>Not found</html>" * 20])
def test_other_files_are_refused(tmp_path, reader, contents):
    (tmp_path / "head").write_bytes(contents)
    with pytest.raises(BinauralError, match="is not a"):
        reader(tmp_path / "head")


@pytest.mark.parametrize(
    ("name", "directions"),
    [
        ("3DTI_HRTF_IRC1008_128s_48000Hz", 24),
        ("CIPIC_subject_003_hrir_final", 50),
        ("LISTEN_1002_IRC_1002_C_HRIR", 24),
        ("dtf_nh2", 90),
        ("mesh2hrtf_HRIR_6_points", 4),
        ("mesh2hrtf_HRTF_FourPointHorPlane_r100cm", 4),
    ],
)
def test_published_files_have_the_left_ear_leading_on_the_left(data_dir, name, directions):
    head = read_sofa(data_dir / "sofa_samples" / f"{name}.sofa")
    itds, ilds = interaural_differences(head)
    left = np.argmax(np.sin(head.azimuths))
    assert len(head.azimuths) == directions
    assert 0.0005 < itds[left] < 0.001
    assert ilds[left] > 5
    check_labels(head)


def test_the_published_mirrored_file_is_caught(data_dir):
    with pytest.raises(MirroredLabelsError):
        check_labels(read_sofa(data_dir / "sofa_samples/UniS_Anechoic_BRIR_16k.sofa"))


def test_cipic_matlab_and_sofa_files_agree(data_dir):
    matlab = read_cipic(data_dir / "cipic/subject_003_hrir_final.mat")
    sofa = read_sofa(data_dir / "sofa_samples/CIPIC_subject_003_hrir_final.sofa")
    for azimuth, impulse in zip(matlab.azimuths, matlab.impulses, strict=True):
        np.testing.assert_allclose(sofa.nearest(azimuth), impulse, atol=1e-6)
    ours, theirs = (
        unit_vectors(h.off_plane.azimuths, h.off_plane.elevations) for h in (matlab, sofa)
    )
    same = np.argmax(theirs @ ours.T, axis=1)
    assert len(same) > 800
    np.testing.assert_allclose(matlab.off_plane.impulses[same], sofa.off_plane.impulses, atol=1e-6)


def test_cipic_circles_and_fronts(data_dir):
    check_labels(read_cipic(data_dir / "cipic/large_pinna_final.mat"))
    subject = data_dir / "cipic/subject_003_hrir_final.mat"
    front = read_cipic(subject, rear=False)
    assert np.degrees(front.azimuths[[0, -1]]) == pytest.approx([-80, 80])


def test_positions_may_be_in_radians(tmp_path):
    with h5py.File(write(tmp_path / "a.sofa", RING * [np.pi / 180, 1, 1]), "a") as file:
        file["SourcePosition"].attrs["Units"] = "radian, radian, metre"
    assert rows_by_degree(tmp_path / "a.sofa") == {0: 0, 90: 1, 180: 2, -90: 3}


def test_cipics_plane_is_level_both_ahead_and_behind(tmp_path):
    elevations = np.broadcast_to((-45 + 5.625 * np.arange(50))[:, None], (25, 50, 4))
    savemat(tmp_path / "a.mat", {"hrir_l": elevations, "hrir_r": elevations})
    head = read_cipic(tmp_path / "a.mat")
    assert (head.nearest(0)[0, 0], head.nearest(np.pi)[0, 0]) == (0, 180)
