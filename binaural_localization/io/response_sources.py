"""Head responses from whatever users have: SOFA, CIPIC or a folder of impulse responses."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses, OffPlane
from binaural_localization.audio.channels import chosen_receivers
from binaural_localization.audio.file import read_audio
from binaural_localization.errors import BinauralError
from binaural_localization.io.cipic import read_cipic
from binaural_localization.io.labels import read_labels
from binaural_localization.io.skipped import warn_of
from binaural_localization.io.sofa import MAX_SAMPLES, read_sofa

_IMPULSE_SECONDS = 0.05
_IMPULSE_SHARE = 0.25
"""Of its energy that an impulse response has at its start, even in a very reverberant room."""
_MIDDLE = np.sin(np.radians(10.5))
"""Directions this near to the median plane do not count as a measured side."""

_Directions = TypeVar("_Directions", HeadResponses, OffPlane)


def read_responses(path: str | Path, channels: Sequence[int] | None = None) -> HeadResponses:
    """The head or array in a .sofa or CIPIC .mat file, or of a folder of impulse responses.

    `channels` chooses among its receivers. Two ears that were measured on one side only get their
    mirror image for the other.
    """
    head = _read(Path(path), channels)
    if head.microphones > 2:
        return head
    leftwards = np.sin(head.azimuths)
    left, right = leftwards.max(), -leftwards.min()
    if len(leftwards) < 3 or not min(left, right) < _MIDDLE < max(left, right):
        return head
    logging.getLogger(__name__).warning(
        f"{path} has only one side of the head. The other is taken as its mirror image, which "
        "holds if the head is symmetric and its microphones are alike."
    )
    reach = max(min(left, right), 0) + 1e-6
    off_plane = head.off_plane and _mirrored(head.off_plane, reach)
    return replace(_mirrored(head, reach), off_plane=off_plane)


def _mirrored(half: _Directions, reach: float) -> _Directions:
    """By azimuth, with the image of each direction whose sine is beyond `reach`."""
    far = np.abs(np.sin(half.azimuths)) > reach
    images = {"azimuths": angles.wrap(-half.azimuths), "impulses": half.impulses[..., ::-1]}
    if isinstance(half, OffPlane):
        images["elevations"] = half.elevations
    whole = {name: np.concatenate([getattr(half, name), one[far]]) for name, one in images.items()}
    order = np.argsort(whole["azimuths"])
    ordered: dict[str, Any] = {name: one[order] for name, one in whole.items()}
    return replace(half, **ordered)


def _read(path: Path, channels: Sequence[int] | None) -> HeadResponses:
    if path.is_dir():
        return _read_folder(path, channels)
    if not path.exists():
        raise BinauralError(f"There is no file or folder {path}. Check the path.")
    if path.suffix.lower() == ".sofa":
        return read_sofa(path, channels)
    if path.suffix.lower() == ".mat":
        ears = chosen_receivers(2, channels, str(path))
        return read_cipic(path).transformed(lambda impulses: impulses[..., ears])
    raise BinauralError(
        f"{path} is not a set of head responses. Give a .sofa file, a CIPIC .mat file, or a "
        "folder with one impulse response per direction, with a channel for each microphone."
    )


def _read_folder(folder: Path, channels: Sequence[int] | None) -> HeadResponses:
    """Of repeated takes the first is used, as their delays need not be the same."""
    found = read_labels(folder)
    labels = {label.azimuth: label.path for label in reversed(found)}
    if repeats := [label.path for label in found if labels[label.azimuth] != label.path]:
        warn_of(folder, repeats, "repeats of a direction")
    takes: list[HeadResponses] = []
    seconds, rate = 0.0, 0
    for azimuth, path in sorted(labels.items()):
        takes.append(_read_impulse(path, azimuth, channels))
        microphones, usual = (takes[index].microphones for index in (-1, 0))
        if microphones != usual:
            raise BinauralError(
                f"{path} has {microphones} channels, and {labels[min(labels)].name} has {usual}. "
                "Save every direction with the same microphones, in the same order."
            )
        seconds = max(seconds, takes[-1].impulses.shape[1] / takes[-1].sample_rate)
        rate = max(rate, takes[-1].sample_rate)
        if microphones * len(labels) * seconds * rate > MAX_SAMPLES:
            raise BinauralError(
                f"The responses in {folder} have over {MAX_SAMPLES:,} samples. "
                "Cut them shorter, or use fewer directions."
            )
    # The lowest rate, so that no direction claims frequencies that it was not measured at.
    rate = min(take.sample_rate for take in takes)
    parts = [take.resampled(rate).impulses[0] for take in takes]
    taps = max(len(part) for part in parts)
    impulses = np.stack([np.pad(part, ((0, taps - len(part)), (0, 0))) for part in parts])
    return HeadResponses(np.array(sorted(labels)), impulses, rate, folder.resolve().name)


def _read_impulse(path: Path, azimuth: float, channels: Sequence[int] | None) -> HeadResponses:
    samples, rate = read_audio(path)
    samples = samples[:, chosen_receivers(samples.shape[1], channels, str(path))]
    energy = np.cumsum(np.sum(samples.astype(float) ** 2, axis=1))
    start = np.searchsorted(energy, 0.05 * energy[-1]) + round(_IMPULSE_SECONDS * rate)
    if start < len(energy) and energy[start] < _IMPULSE_SHARE * energy[-1]:
        raise BinauralError(
            f"{path} is a recording, not an impulse response. "
            "For recordings of speech or noise, use `binaural calibrate`."
        )
    return HeadResponses(np.array([azimuth]), samples[None], rate)
