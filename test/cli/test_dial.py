import math
from dataclasses import replace

import pytest
from rich.console import Console

from binaural_localization.cli.dial import TALKER, Dial
from binaural_localization.simulation.demo_log import Place, Snapshot


def lines(bearing_deg, width=80, height=24):
    snapshot = Snapshot(1.0, Place(0.0), [Place(math.radians(bearing_deg))], "Nobody is speaking.")
    return drawn(snapshot, width, height)


def drawn(snapshot, width=80, height=24):
    return Console(width=width, height=height).render_lines(Dial(snapshot, 1.0, 10.0), pad=False)


@pytest.mark.parametrize(("bearing_deg", "row", "column"), [(0, 0, 22), (90, 11, 2), (180, 21, 22)])
def test_ahead_is_up_and_left_is_left(bearing_deg, row, column):
    cells = [
        [str(segment.style) for segment in line for _ in segment.text]
        for line in lines(bearing_deg)
    ]
    assert cells[row][column] == TALKER


@pytest.mark.parametrize(("width", "height"), [(80, 24), (200, 60), (40, 12)])
def test_it_fits_the_terminal(width, height):
    texts = ["".join(segment.text for segment in line) for line in lines(-40, width, height)]
    assert len(texts) < height
    assert any("40° right" in line for line in texts)


def test_the_legend_keeps_its_rows_and_shows_a_files_name_as_it_is():
    place = Place(math.radians(-140), math.radians(-35))
    idle = Snapshot(1.0, place, [], "Nobody is speaking.")
    busy = replace(idle, talkers=[place] * 3, sounds=(("[b]dog\x1b.wav", place),), speaking=True)
    busy = replace(busy, heard=place, not_speech=True)
    before, after = (
        ["".join(segment.text for segment in line) for line in drawn(snapshot)]
        for snapshot in (idle, busy)
    )
    row = next(index for index, line in enumerate(before) if "head " in line)
    assert "head    140° right, 35° down" in after[row]
    assert "not speech" in after[row - 1] and "The robot speaks" in after[row + 1]
    assert "[b]dog" in after[row - 3] and "\x1b" not in after[row - 3]
