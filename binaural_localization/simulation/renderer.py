"""A scene as a robot's microphones hear it, block by block, while the head turns."""

from __future__ import annotations

import math
from collections import deque
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization.acoustics import rooms
from binaural_localization.simulation.head_filters import HeadFilters, Spectra
from binaural_localization.simulation.noises import servo_noise
from binaural_localization.simulation.pose import Direction, Pose
from binaural_localization.simulation.reverberation import Reverberation
from binaural_localization.simulation.scene import Scene, Sound
from binaural_localization.simulation.walls import Echo, echo, longest_delay

Array: TypeAlias = "NDArray[np.floating[Any]]"
HOP_SECONDS = 0.01
HOPS = 4
"""Hops in a block. A sound's direction is brought up to date at each."""
DIFFUSE_LOOP_SECONDS = 8


class _Playing(NamedTuple):
    sound: Sound
    own: bool
    """It comes from the robot's loudspeaker."""
    gain: float = 1.0

    @property
    def in_room(self) -> float:
        """Its reverberation against a talker's who is as loud: less for what is near."""
        return self.sound.distance / Sound.distance if self.own else 1.0


class SceneRenderer:
    """Renders a scene from its start, in flat memory. Past its end only the background goes on."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._rate = scene.sample_rate
        self.hop = round(HOP_SECONDS * self._rate)
        self.frames = HOPS * self.hop
        self._rng = np.random.default_rng([scene.seed, 1])
        self._filters = HeadFilters(scene.head, self.hop)
        self._size = self._filters.size
        self._head_power = np.mean(np.abs(self._filters.plane) ** 2, axis=(0, 2))
        self._fade = ((np.arange(self.hop) + 0.5) / self.hop)[:, None]
        self._windows = np.arange(HOPS)[:, None] * self.hop + np.arange(self._size)
        self.rewind()
        self._room = scene.room and Reverberation(
            scene.room, self._filters, self.frames, scene.seed
        )
        self._servo = servo_noise(self._rng, self._rate) if scene.servo else np.zeros(1)
        if scene.servo:
            self._servo *= self._gain(self._servo, scene.servo.level_db)
        self._servo_sound = np.zeros(self._size - self.hop + self.frames)
        self._diffuse: Array = np.zeros((1, scene.microphones))
        if scene.diffuse_noise_db is not None:
            seconds = min(math.ceil(scene.duration), DIFFUSE_LOOP_SECONDS)
            noise = rooms.diffuse_noise(self._rng, self._filters.field(), seconds * self._rate)
            self._diffuse = noise * 10 ** (scene.diffuse_noise_db / 20)

    def rewind(self) -> None:
        """Go back to the scene's start."""
        scene = self._scene
        others = scene.talkers + scene.noises + scene.distractors.sounds
        sounds = [_Playing(sound, own=False) for sound in others]
        sounds += [_Playing(sound, own=True) for sound in scene.own_voice]
        self._position = 0
        self._waiting = deque(sorted(sounds, key=lambda one: one.sound.start))
        self._playing: list[_Playing] = []

    def next_times(self) -> NDArray[np.float64]:
        """The HOPS + 1 moments, from the next block's start to its end, that need a pose."""
        return (self._position + self.hop * np.arange(HOPS + 1)) / self._rate

    def render(self, yaws: Array, tilts: Array | None = None) -> NDArray[np.float32]:
        """The next (frames, microphones) block, given the neck at each of `next_times`."""
        scene, times = self._scene, self.next_times()
        tilts = np.zeros_like(yaws) if tilts is None else tilts
        neck = Pose(yaws, tilts)
        microphones = scene.microphones_at(neck)
        # The block, and as much before it as the head's responses reach back.
        indices = np.arange(self._position + self.hop - self._size, self._position + self.frames)
        block = indices[-self.frames :]

        audio = self._rng.standard_normal((self.frames, scene.microphones))
        audio *= 10 ** (scene.microphone_noise_db / 20)
        audio += self._diffuse[block % len(self._diffuse)]
        dry = np.zeros(self.frames)
        for one in self._audible(indices[0] / self._rate - longest_delay(scene.walls), times[-1]):
            sound = one.sound
            direction = placed = sound.direction(times)
            if one.own and scene.loudspeaker_on == "head":
                direction = neck.in_room(placed)
            if (samples := one.gain * self._samples(sound, indices)).any():
                # Rounding on a way there and back could flip between two nearest responses.
                together = direction is not placed and scene.on_head
                heard = placed if together else microphones.seen(direction)
                filters = self._filters.at(heard, sound.distance if one.own else None)
                audio += self._direct(samples, filters)
                dry += one.in_room * samples[-self.frames :]
            for wall in scene.walls:
                path = echo(wall, direction, sound.distance)
                audio += one.gain * self._reflected(sound, path, indices, microphones)
        if scene.servo and (samples := self._whine(yaws, tilts, block)).any():
            azimuths = np.full(HOPS + 1, math.radians(scene.servo.azimuth_deg))
            audio += self._direct(samples, self._filters.at(Direction(azimuths)))
            dry += samples[-self.frames :]
        if self._room:
            audio += self._room.process(dry, float(yaws[-1]) * scene.on_head)
        self._fail(audio, block / self._rate)
        self._position += self.frames
        return np.clip(audio, -1, 1).astype(np.float32)

    def _audible(self, start: float, end: float) -> list[_Playing]:
        while self._waiting and self._waiting[0].sound.start < end:
            one = self._waiting.popleft()
            used = one.sound.signal[: max(1, round(one.sound.duration * self._rate))]
            gain = self._gain(used, one.sound.level_db, one.in_room)
            self._playing.append(one._replace(gain=gain))
        self._playing = [one for one in self._playing if one.sound.end > start]
        return self._playing

    def _samples(self, sound: Sound, indices: NDArray[np.int64]) -> Array:
        offsets = indices - round(sound.start * self._rate)
        playing = (offsets >= 0) & (offsets < round(sound.duration * self._rate))
        return np.asarray(sound.signal[offsets % len(sound.signal)] * playing)

    def _whine(self, yaws: Array, tilts: Array, block: NDArray[np.int64]) -> Array:
        """The servos' sound up to the block's end, whose power follows the busier joint's speed."""
        effort = np.abs(np.diff(yaws)) / self._scene.neck.speed
        if self._scene.tilt:
            effort = np.maximum(effort, np.abs(np.diff(tilts)) / self._scene.tilt.speed)
        loudness = np.repeat(np.sqrt(effort * self._rate / self.hop), self.hop)
        fresh = self._servo[block % len(self._servo)] * loudness
        self._servo_sound = np.concatenate([self._servo_sound[self.frames :], fresh])
        return self._servo_sound

    def _fail(self, audio: Array, times: Array) -> None:
        for failure in self._scene.failures:
            dead = (failure.start <= times) & (times < failure.end)
            audio[dead, failure.microphone] = 0.0
            if failure.hiss_db is not None:
                hiss = self._rng.standard_normal(np.count_nonzero(dead))
                audio[dead, failure.microphone] = hiss * 10 ** (failure.hiss_db / 20)

    def _gain(self, signal: Array, level_db: float, in_room: float = 1.0) -> float:
        """What brings `signal` to `level_db` at the microphones, through this head and room."""
        pieces = np.pad(signal, (0, -len(signal) % self._size)).reshape(-1, self._size)
        spectrum = np.sum(np.abs(fft.rfft(pieces)) ** 2, axis=0)
        power = 2 * float(spectrum @ self._head_power) / self._size / len(signal)
        if self._scene.room:
            power *= 1 + in_room**2 * 10 ** (-self._scene.room.direct_to_reverberant_db / 10)
        return 10 ** (level_db / 20) / math.sqrt(power) if power else 0.0

    def _direct(self, samples: Array, filters: Spectra) -> Array:
        return self._filtered(samples[self._windows][None], filters)

    def _reflected(
        self, sound: Sound, path: Echo, indices: NDArray[np.int64], microphones: Pose
    ) -> Array:
        """The echo's delay changes as its direction does: by a fade within each hop."""
        delays = np.rint(path.delays * self._rate).astype(int)
        ends = np.stack([delays[:-1], delays[1:]])[:, :, None]
        filters = self._filters.at(microphones.seen(path.direction))
        windows = self._samples(sound, indices[self._windows] - ends)
        return self._filtered(windows, filters * path.gains[:, None, None])

    def _filtered(self, windows: Array, filters: NDArray[Any]) -> Array:
        """Overlap-save, fading in each hop from the response at its start to that at its end.

        `windows` is (1 or 2, HOPS, size): the samples for both responses, or for each.
        """
        spectra = fft.rfft(windows.astype(np.float32))[..., None]
        both = spectra * np.stack([filters[:-1], filters[1:]])
        before, after = fft.irfft(both, self._size, axis=2)[:, :, -self.hop :]
        return np.asarray(before + self._fade * (after - before)).reshape(self.frames, -1)
