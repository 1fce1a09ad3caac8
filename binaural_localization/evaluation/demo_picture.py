"""A demo as one picture: the room at one moment, and the whole run over time."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from binaural_localization import angles
from binaural_localization.evaluation.plots import literal
from binaural_localization.simulation.demo_log import Snapshot, outcomes
from binaural_localization.simulation.scene import NeckJoint, Scene, Sound

TALKER, HEARD, HEAD, GREY = "#2e9e5b", "#f07c13", "#1f78d1", "#6b7280"
SOUND, NOT_SPEECH = "#8b5fc9", "#4c2a85"
_BELOW = -19
_GREY_MEANS = "grey: beyond the neck's reach"


def draw_demo(scene: Scene, snapshots: list[Snapshot], path: Path) -> None:
    figure = Figure(figsize=(11, 4.9 if scene.tilt else 3.7), dpi=130, constrained_layout=True)
    heights = (2.4, 1) if scene.tilt else (1,)
    grid = figure.add_gridspec(len(heights), 2, width_ratios=(1, 2.35), height_ratios=heights)
    _draw_room(figure.add_subplot(grid[:, 0], projection="polar"), _telling(snapshots))
    axes = figure.add_subplot(grid[0, 1])
    _draw_bearings(axes, scene, snapshots)
    if scene.tilt:
        axes.tick_params(labelbottom=False)
        axes = figure.add_subplot(grid[1, 1], sharex=axes)
        _draw_elevations(axes, scene, scene.tilt, snapshots)
    axes.set(xlim=(0, snapshots[-1].time + 0.1), xlabel="seconds")
    figure.savefig(path, bbox_inches="tight", pad_inches=0.15)


def _telling(snapshots: list[Snapshot]) -> Snapshot:
    """A moment at which a talker is heard beside another sound, or else the first turn."""
    heard = [snapshot for snapshot in snapshots if snapshot.heard and snapshot.talkers]
    if beside := [snapshot for snapshot in heard if snapshot.sounds]:
        return beside[2 * len(beside) // 3]
    return next((x for x in heard if x.time >= heard[0].time + 0.4), snapshots[-1])


def _draw_room(axes: Any, snapshot: Snapshot) -> None:
    axes.set_theta_zero_location("N")
    axes.set_thetagrids([0, 90, 180, 270], ["ahead", "left", "behind", "right"], color=GREY)
    axes.set(ylim=(0, 1), yticks=[])
    axes.grid(color="#e5e7eb")
    axes.set_axisbelow(True)
    axes.spines["polar"].set_color("#d1d5db")
    axes.text(-0.12, 1.04, f"At {snapshot.time:.1f} s", fontsize=11, transform=axes.transAxes)
    circle, yaw = np.linspace(0, math.tau, 361), snapshot.head.bearing
    axes.plot(circle, np.full_like(circle, 0.5), color=HEARD, linewidth=0.8)
    if snapshot.posterior is not None:
        count = len(snapshot.posterior)
        heights = 0.3 * np.sqrt(snapshot.posterior / snapshot.posterior.max())
        axes.bar(angles.grid(count) + yaw, heights, math.tau / count, 0.5, color=HEARD)
    off_nose = np.abs(angles.wrap(circle))
    outline = 0.24 + 0.13 * np.clip(1 - off_nose / 0.35, 0, 1)
    outline += 0.055 * np.sqrt(np.clip(1 - ((off_nose - math.pi / 2) / 0.25) ** 2, 0, 1))
    axes.fill(circle + yaw, outline, color=HEAD, zorder=3)
    for talker in snapshot.talkers:
        axes.scatter(talker.bearing, 0.9, 190, TALKER, zorder=3)
        _name(axes, "talker", (talker.bearing, 0.9), _BELOW, TALKER)
    for name, sound in snapshot.sounds:
        axes.scatter(sound.bearing, 0.88, 150, SOUND, "s", zorder=3)
        _name(axes, name, (sound.bearing, 0.88), _BELOW)


def _draw_bearings(axes: Any, scene: Scene, snapshots: list[Snapshot]) -> None:
    _draw_run(axes, scene, snapshots, lambda sound, times: angles.wrap(sound.course.at(times)), 0)
    _shade_out_of_reach(axes, scene.neck, 190)
    if scene.neck.highest < math.radians(165):
        axes.text(0.01, 0.975, _GREY_MEANS, color=GREY, va="top", transform=axes.transAxes)
    for sound in scene.distractors.sounds:
        bearing = math.degrees(angles.wrap(float(sound.course.at(sound.start))))
        _name(axes, sound.name, ((sound.start + sound.end) / 2, bearing))
    for said in scene.own_voice:
        axes.axvspan(said.start, said.end, color=HEAD, alpha=0.1, linewidth=0)
        middle = (said.start + said.end) / 2
        axes.annotate("the robot\nspeaks", (middle, -150), ha="center", color=HEAD)
    axes.set_yticks([-180, -90, 0, 90, 180], ["behind", "90° right", "ahead", "90° left", "behind"])
    drawn = [result.drew_the_head for result in outcomes(scene, snapshots) if not result.is_talker]
    title = "A simulated head turns to whoever speaks"
    if drawn:
        title += ", and to other sounds" if any(drawn) else ", and not to other sounds"
    axes.set_title(title, loc="left", fontsize=11, pad=26)
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(-0.012, 0.975),
        ncol=5,
        frameon=False,
        markerscale=2,
        handletextpad=0.5,
        columnspacing=1.6,
    )


def _draw_elevations(axes: Any, scene: Scene, joint: NeckJoint, snapshots: list[Snapshot]) -> None:
    _draw_run(axes, scene, snapshots, lambda sound, times: np.full_like(times, sound.elevation), 1)
    _shade_out_of_reach(axes, joint, 90)
    axes.set_yticks([-45, 0, 45], ["45° down", "level", "45° up"])


def _draw_run(
    axes: Any,
    scene: Scene,
    snapshots: list[Snapshot],
    true_angle: Callable[[Sound, Any], Any],
    part: int,
) -> None:
    """One angle over time. `part` is its index in a `Place`."""
    others = scene.distractors.sounds
    for sounds, colour, label in (
        (scene.talkers, TALKER, "talker"),
        (others, SOUND, "other sound"),
    ):
        for index, sound in enumerate(sounds):
            times = np.linspace(sound.start, sound.end, 200)
            degrees = np.degrees(true_angle(sound, times))
            degrees[1:][np.abs(np.diff(degrees)) > 180] = np.nan
            style = {"color": colour, "alpha": 0.35, "linewidth": 10, "solid_capstyle": "butt"}
            axes.plot(times, degrees, label=None if index else label, **style)
    for not_speech, colour, label in (
        (False, HEARD, "heard"),
        (True, NOT_SPEECH, "heard, not speech"),
    ):
        heard = [
            (x.time, x.heard[part]) for x in snapshots if x.heard and x.not_speech == not_speech
        ]
        if heard:
            times, radians = np.array(heard, float).T
            axes.scatter(times, np.degrees(radians), 9, colour, linewidths=0, label=label, zorder=3)
    times, radians = np.array([(x.time, x.head[part]) for x in snapshots]).T
    axes.plot(times, np.degrees(radians), color=HEAD, linewidth=2, label="head")
    axes.spines[["top", "right"]].set_visible(False)


def _shade_out_of_reach(axes: Any, joint: NeckJoint, edge_deg: float) -> None:
    for limit, edge in ((joint.lowest, -edge_deg), (joint.highest, edge_deg)):
        if abs(limit) < math.pi:
            axes.axhspan(math.degrees(limit), edge, color="#f1f2f4", linewidth=0, zorder=0)
    axes.set_ylim(-edge_deg, edge_deg)


def _name(
    axes: Any, name: str, place: tuple[float, float], points_up: int = 9, colour: str = NOT_SPEECH
) -> None:
    text = literal(Path(name).stem)
    axes.annotate(
        text, place, (0, points_up), textcoords="offset points", ha="center", color=colour
    )
