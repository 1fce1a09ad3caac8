"""A scene as two ears hear it, block by block, while the head turns."""

from __future__ import annotations

import itertools
import math
from collections import deque
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization import angles
from binaural_localization.acoustics import rooms
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.simulation.head_filters import HeadFilters, Spectra
from binaural_localization.simulation.noises import servo_noise
from binaural_localization.simulation.scene import Room, Scene, Sound
from binaural_localization.simulation.walls import Echo, echo, longest_delay

Array: TypeAlias = "NDArray[np.floating[Any]]"
HOP_SECONDS = 0.01
HOPS = 4
"""Hops in a block. A sound's direction is brought up to date at each."""
DIFFUSE_LOOP_SECONDS = 8


class SceneRenderer:
    """Renders a scene from its start, in flat memory. Past its end only the background goes on."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._rate = scene.sample_rate
        self.hop = round(HOP_SECONDS * self._rate)
        self.frames = HOPS * self.hop
        self._rng = np.random.default_rng([scene.seed, 1])
        self._filters = HeadFilters(scene.head, self.hop)
        head, self._size = self._filters.head, self._filters.size
        self._head_power = np.mean(np.abs(self._filters.plane) ** 2, axis=(0, 2))
        self._fade = ((np.arange(self.hop) + 0.5) / self.hop)[:, None]
        self._windows = np.arange(HOPS)[:, None] * self.hop + np.arange(self._size)
        self.rewind()
        self._room = scene.room and _Reverberation(scene.room, head, self.frames, scene.seed)
        self._servo = servo_noise(self._rng, self._rate) if scene.servo else np.zeros(1)
        if scene.servo:
            self._servo *= self._gain(self._servo, scene.servo.level_db)
        self._servo_sound = np.zeros(self._size - self.hop + self.frames)
        self._diffuse: Array = np.zeros((1, 2))
        if scene.diffuse_noise_db is not None:
            seconds = min(math.ceil(scene.duration), DIFFUSE_LOOP_SECONDS)
            noise = rooms.diffuse_noise(self._rng, head, seconds * self._rate)
            self._diffuse = noise * 10 ** (scene.diffuse_noise_db / 20)

    def rewind(self) -> None:
        """Go back to the scene's start."""
        sounds = self._scene.talkers + self._scene.noises
        self._position = 0
        self._waiting = deque(sorted(sounds, key=lambda sound: sound.start))
        self._playing: list[tuple[Sound, float]] = []

    def next_times(self) -> NDArray[np.float64]:
        """The HOPS + 1 moments, from the next block's start to its end, at which it needs a yaw."""
        return (self._position + self.hop * np.arange(HOPS + 1)) / self._rate

    def render(self, yaws: Array) -> NDArray[np.float32]:
        """The next (frames, 2) block, given the neck's yaw at each of `next_times`."""
        times = self.next_times()
        # The block, and as much before it as the head's responses reach back.
        indices = np.arange(self._position + self.hop - self._size, self._position + self.frames)
        block = indices[-self.frames :]
        walls, facing = self._scene.walls, yaws * self._scene.on_head
        audible = self._audible(indices[0] / self._rate - longest_delay(walls), times[-1])
        heard = [
            (gain * self._samples(sound, indices), sound.course.at(times) - facing, sound.elevation)
            for sound, gain in audible
        ]
        if self._scene.servo:
            effort = np.abs(np.diff(yaws)) / np.diff(times) / self._scene.neck.speed
            fresh = self._servo[block % len(self._servo)] * np.repeat(np.sqrt(effort), self.hop)
            self._servo_sound = np.concatenate([self._servo_sound[self.frames :], fresh])
            azimuth = math.radians(self._scene.servo.azimuth_deg)
            heard.append((self._servo_sound, np.full(HOPS + 1, azimuth), 0.0))

        audio = self._rng.standard_normal((self.frames, 2))
        audio *= 10 ** (self._scene.microphone_noise_db / 20)
        audio += self._diffuse[block % len(self._diffuse)]
        dry = np.zeros(self.frames)
        for samples, azimuths, elevation in heard:
            if samples.any():
                audio += self._direct(samples, self._filters.at(azimuths, elevation))
                dry += samples[-self.frames :]
        for (sound, gain), wall in itertools.product(audible, walls):
            audio += gain * self._reflected(sound, echo(wall, sound, times), indices, facing)
        if self._room:
            audio += self._room.process(dry, float(facing[-1]))
        self._position += self.frames
        return np.clip(audio, -1, 1).astype(np.float32)

    def _audible(self, start: float, end: float) -> list[tuple[Sound, float]]:
        while self._waiting and self._waiting[0].start < end:
            sound = self._waiting.popleft()
            used = sound.signal[: max(1, round(sound.duration * self._rate))]
            self._playing.append((sound, self._gain(used, sound.level_db)))
        self._playing = [(sound, gain) for sound, gain in self._playing if sound.end > start]
        return self._playing

    def _samples(self, sound: Sound, indices: NDArray[np.int64]) -> Array:
        offsets = indices - round(sound.start * self._rate)
        playing = (offsets >= 0) & (offsets < round(sound.duration * self._rate))
        return np.asarray(sound.signal[offsets % len(sound.signal)] * playing)

    def _gain(self, signal: Array, level_db: float) -> float:
        """What brings `signal` to `level_db` at the ears, through this head and room."""
        pieces = np.pad(signal, (0, -len(signal) % self._size)).reshape(-1, self._size)
        spectrum = np.sum(np.abs(fft.rfft(pieces)) ** 2, axis=0)
        power = 2 * float(spectrum @ self._head_power) / self._size / len(signal)
        if self._scene.room:
            power *= 1 + 10 ** (-self._scene.room.direct_to_reverberant_db / 10)
        return 10 ** (level_db / 20) / math.sqrt(power) if power else 0.0

    def _direct(self, samples: Array, filters: Spectra) -> Array:
        return self._filtered(samples[self._windows][None], filters)

    def _reflected(
        self, sound: Sound, path: Echo, indices: NDArray[np.int64], yaws: Array
    ) -> Array:
        """The echo's delay changes as its direction does: by a fade within each hop."""
        delays = np.rint(path.delays * self._rate).astype(int)
        ends = np.stack([delays[:-1], delays[1:]])[:, :, None]
        filters = self._filters.at(path.bearings - yaws, path.elevations)
        windows = self._samples(sound, indices[self._windows] - ends)
        return self._filtered(windows, filters * path.gains[:, None, None])

    def _filtered(self, windows: Array, filters: NDArray[Any]) -> Array:
        """Overlap-save, fading in each hop from the response at its start to that at its end.

        `windows` is (1 or 2, HOPS, size): the samples for both responses, or for each.
        """
        spectra = fft.rfft(windows.astype(np.float32))[..., None]
        both = spectra * np.stack([filters[:-1], filters[1:]])
        before, after = fft.irfft(both, self._size, axis=2)[:, :, -self.hop :]
        return np.asarray(before + self._fade * (after - before)).reshape(self.frames, 2)


class _Reverberation:
    """One tail for all sounds, by partitioned convolution. Its reflections stay in the room."""

    def __init__(self, room: Room, head: HeadResponses, frames: int, seed: int) -> None:
        self._room, self._head, self._frames, self._seed = room, head, frames, seed
        self._tails: dict[int, NDArray[np.complex64]] = {}
        self._heading: int | None = None
        self._previous: Array = np.zeros(frames)
        self._spectra = np.zeros(self._tail(0).shape[1:], np.complex64)
        self._fade = ((np.arange(frames) + 0.5) / frames)[:, None]

    def process(self, dry: Array, yaw: float) -> Array:
        self._spectra[1:] = self._spectra[:-1]
        self._spectra[0] = fft.rfft(np.concatenate([self._previous, dry]))
        self._previous = dry
        heading = round(yaw / math.tau * rooms.FIELD_DIRECTIONS) % rooms.FIELD_DIRECTIONS
        wet = self._wet(heading)
        if self._heading is not None and self._heading != heading:
            wet += (1 - self._fade) * (self._wet(self._heading) - wet)
        self._heading = heading
        return wet

    def _wet(self, heading: int) -> Array:
        spectrum = np.sum(self._spectra * self._tail(heading), axis=1)
        return np.asarray(fft.irfft(spectrum)[:, self._frames :].T)

    def _tail(self, heading: int) -> NDArray[np.complex64]:
        """(2, partitions, bins): the same random room, heard by the head turned to `heading`."""
        if heading not in self._tails:
            yaw = heading / rooms.FIELD_DIRECTIONS * math.tau
            tail = rooms.reverberant_tail(
                np.random.default_rng([self._seed, 2]),
                replace(self._head, azimuths=angles.wrap(self._head.azimuths + yaw)),
                self._room.rt60_s,
                self._room.direct_to_reverberant_db,
            )
            padded = np.pad(tail.T, ((0, 0), (0, -len(tail) % self._frames))).astype(np.float32)
            self._tails[heading] = fft.rfft(padded.reshape(2, -1, self._frames), 2 * self._frames)
        return self._tails[heading]
