"""A demo as one picture: the room at one moment, and the whole run over time."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from binaural_localization import angles
from binaural_localization.simulation.demo_log import Snapshot
from binaural_localization.simulation.scene import Scene

TALKER, HEARD, HEAD, GREY = "#2e9e5b", "#f07c13", "#1f78d1", "#6b7280"


def draw_demo(scene: Scene, snapshots: list[Snapshot], path: Path) -> None:
    figure = Figure(figsize=(11, 3.7), dpi=130, constrained_layout=True)
    grid = figure.add_gridspec(1, 2, width_ratios=(1, 2.35))
    heard = [
        snapshot for snapshot in snapshots if snapshot.posterior is not None and snapshot.talkers
    ]
    # Just after the first sound, the first turn is under way.
    shown = next((x for x in heard if x.time >= heard[0].time + 0.4), snapshots[-1])
    _draw_room(figure.add_subplot(grid[0], projection="polar"), shown)
    _draw_run(figure.add_subplot(grid[1]), scene, snapshots)
    figure.savefig(path, bbox_inches="tight", pad_inches=0.15)


def _draw_room(axes: Any, snapshot: Snapshot) -> None:
    axes.set_theta_zero_location("N")
    axes.set_thetagrids([0, 90, 180, 270], ["ahead", "left", "behind", "right"], color=GREY)
    axes.set(ylim=(0, 1), yticks=[])
    axes.grid(color="#e5e7eb")
    axes.spines["polar"].set_color("#d1d5db")
    axes.text(-0.12, 1.04, f"At {snapshot.time:.1f} s", fontsize=11, transform=axes.transAxes)
    circle = np.linspace(0, math.tau, 361)
    axes.plot(circle, np.full_like(circle, 0.5), color=HEARD, linewidth=0.8)
    if snapshot.posterior is not None:
        count = len(snapshot.posterior)
        heights = 0.3 * np.sqrt(snapshot.posterior / snapshot.posterior.max())
        axes.bar(angles.grid(count) + snapshot.yaw, heights, math.tau / count, 0.5, color=HEARD)
    off_nose = np.abs(angles.wrap(circle))
    outline = 0.24 + 0.13 * np.clip(1 - off_nose / 0.35, 0, 1)
    outline += 0.055 * np.sqrt(np.clip(1 - ((off_nose - math.pi / 2) / 0.25) ** 2, 0, 1))
    axes.fill(circle + snapshot.yaw, outline, color=HEAD, zorder=3)
    axes.scatter(snapshot.talkers, [0.9] * len(snapshot.talkers), 190, TALKER, zorder=3)


def _draw_run(axes: Any, scene: Scene, snapshots: list[Snapshot]) -> None:
    for limit, edge in ((scene.neck.lowest, -190), (scene.neck.highest, 190)):
        if abs(limit) < math.pi:
            axes.axhspan(math.degrees(limit), edge, color="#f1f2f4", linewidth=0)
    axes.text(
        0.01, 0.975, "grey: beyond the neck's reach", color=GREY, va="top", transform=axes.transAxes
    )
    for index, talker in enumerate(scene.talkers):
        times = np.linspace(talker.start, talker.end, 200)
        bearings = np.degrees(angles.wrap(talker.course.at(times)))
        bearings[1:][np.abs(np.diff(bearings)) > 180] = np.nan
        label = None if index else "talker"
        axes.plot(
            times,
            bearings,
            color=TALKER,
            alpha=0.35,
            linewidth=10,
            solid_capstyle="butt",
            label=label,
        )
    heard = [(x.time, angles.wrap(x.bearing)) for x in snapshots if x.bearing is not None]
    times, bearings = np.reshape(heard, (-1, 2)).T
    axes.scatter(times, np.degrees(bearings), 9, HEARD, linewidths=0, label="heard", zorder=3)
    yaws = np.degrees([snapshot.yaw for snapshot in snapshots])
    axes.plot(
        [snapshot.time for snapshot in snapshots], yaws, color=HEAD, linewidth=2, label="head"
    )
    axes.set(xlim=(0, snapshots[-1].time + 0.1), ylim=(-190, 190), xlabel="seconds")
    axes.set_yticks([-180, -90, 0, 90, 180], ["behind", "90° right", "ahead", "90° left", "behind"])
    axes.set_title("A simulated head turns to whoever speaks", loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(
        loc="lower right", bbox_to_anchor=(1.01, 0.97), ncol=3, frameon=False, markerscale=2
    )
