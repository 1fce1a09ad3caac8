"""A head seen from above, drawn in a terminal with half-block characters."""

import math
from collections.abc import Iterable
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from binaural_localization import angles
from binaural_localization.cli.console import printable
from binaural_localization.simulation.demo_log import Place, Snapshot

TALKER, HEARD, HEAD, FAINT = "green3", "dark_orange", "deep_sky_blue1", "grey42"
SOUND = "medium_purple"
_COLOURS = ("", FAINT, "orange4", HEARD, HEAD, "dodger_blue2", SOUND, TALKER)
_NOTHING, _RING, _DOUBT, _BELIEF, _HEAD, _EAR, _SOUND, _TALKER = range(len(_COLOURS))
_LEGEND_WIDTH = 32
NOT_SPEECH, SPEAKING = "not speech", "The robot speaks."
_NOWHERE = "  -"


class Dial:
    """The room, with the neck's centre at the top. It takes the size that the terminal allows."""

    def __init__(self, snapshot: Snapshot, played: float, duration: float) -> None:
        self._snapshot, self._played, self._duration = snapshot, played, duration

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rows = min(console.height - 2, (options.max_width - _LEGEND_WIDTH - 3) // 2, 25)
        if rows < 11:
            yield self._legend()
            return
        layout = Table.grid(padding=(0, 3))
        layout.add_column(no_wrap=True)
        layout.add_column(width=_LEGEND_WIDTH, vertical="middle")
        layout.add_row(_half_blocks(_pixels(self._snapshot, 2 * rows)), self._legend())
        yield layout

    def _legend(self) -> Text:
        """Its rows keep their places, whatever they say."""
        snapshot = self._snapshot
        names = ", ".join(printable(name) for name, _ in snapshot.sounds)
        rows = [
            Text("A simulated robot, from above", "bold"),
            Text(f"{self._played:.1f} of {self._duration:g} s; Ctrl-C ends it", FAINT),
            _row(TALKER, "talker", sides(snapshot.talkers)),
            _row(SOUND, "sound", sides(place for _, place in snapshot.sounds), names),
            _row(HEARD, "heard", heard_side(snapshot), NOT_SPEECH * snapshot.not_speech),
            _row(HEAD, "head", sides([snapshot.head]), SPEAKING * snapshot.speaking),
            Text(snapshot.doing + "\n" * (len(snapshot.doing) <= _LEGEND_WIDTH)),
        ]
        return Text("\n").join(rows)


def _row(colour: str, label: str, value: str, remark: str | None = None) -> Text:
    """A remark has a line of its own."""
    lines = [Text.assemble(("█ ", colour), f"{label:8}{value}")]
    lines += [] if remark is None else [Text(" " * 11 + remark)]
    for line in lines:
        line.truncate(_LEGEND_WIDTH, overflow="ellipsis")
    return Text("\n").join(lines)


def sides(places: Iterable[Place]) -> str:
    """Directions as people say them, such as `40° left, 20° up`."""
    return "; ".join(map(_side, places)) or _NOWHERE


def heard_side(snapshot: Snapshot) -> str:
    return sides([snapshot.heard] if snapshot.heard else [])


def _side(place: Place) -> str:
    left, up = (round(math.degrees(x)) for x in (angles.wrap(place.bearing), place.elevation or 0))
    side = f"{abs(left):3}° {'left' if left > 0 else 'right' if left < 0 else 'ahead'}"
    return f"{side}, {abs(up)}° {'up' if up > 0 else 'down'}" if up else side


def _pixels(snapshot: Snapshot, size: int) -> NDArray[np.int64]:
    """Indices into the colours, on a square whose inscribed circle has radius 1."""
    yaw = snapshot.head.bearing
    axis = np.linspace(1, -1, size)
    ahead, left = np.meshgrid(axis, axis, indexing="ij")
    radius, azimuth = np.hypot(ahead, left), np.arctan2(left, ahead) - yaw
    pixel = 2 / size

    def disc(bearing: float, distance: float, width: float) -> NDArray[np.bool_]:
        x, y = distance * math.cos(bearing), distance * math.sin(bearing)
        return np.asarray(np.hypot(ahead - x, left - y) < width)

    pixels = np.where(np.abs(radius - 0.55) < pixel / 2, _RING, _NOTHING)
    if snapshot.posterior is not None:
        count = len(snapshot.posterior)
        nearest = np.rint(azimuth / math.tau * count).astype(int) % count
        height = np.sqrt(snapshot.posterior / snapshot.posterior.max())[nearest]
        bars = (radius > 0.55 - pixel / 2) & (radius < 0.55 + 0.27 * height) & (height > 0.1)
        pixels[bars] = np.where(height > 0.5, _BELIEF, _DOUBT)[bars]
    for side in (1, -1):
        pixels[disc(yaw + side * math.pi / 2, 0.25, 0.075)] = _EAR
    forward, aside = radius * np.cos(azimuth), np.abs(radius * np.sin(azimuth))
    nose = (forward > 0) & (aside < 0.45 * (0.46 - forward))
    pixels[(radius < 0.24) | nose] = _HEAD
    for _, sound in snapshot.sounds:
        pixels[disc(sound.bearing, 0.91, 0.09)] = _SOUND
    for talker in snapshot.talkers:
        pixels[disc(talker.bearing, 0.91, 0.09)] = _TALKER
    return pixels


def _half_blocks(pixels: NDArray[np.int64]) -> Text:
    lines = []
    for upper, lower in zip(pixels[::2].tolist(), pixels[1::2].tolist(), strict=True):
        line = Text()
        for (top, bottom), run in groupby(zip(upper, lower, strict=True)):
            count = len(list(run))
            if top and bottom and top != bottom:
                line.append("▀" * count, f"{_COLOURS[top]} on {_COLOURS[bottom]}")
            else:
                line.append(" ▄▀█"[2 * bool(top) + bool(bottom)] * count, _COLOURS[top or bottom])
        lines.append(line)
    return Text("\n").join(lines)
