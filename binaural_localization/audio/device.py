"""The microphones' channels of a sound device, as a stream of stamped chunks."""

import subprocess
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.channels import LAST_CHANNEL, NO_MODEL, Microphones, check_named
from binaural_localization.audio.clock import CaptureClock
from binaural_localization.audio.device_choice import DeviceChoice, InputDevice
from binaural_localization.audio.sound_server import UNMIXED_CHANNELS, stream_channels
from binaural_localization.audio.timebase import BLOCK_SECONDS, RATE_LIMITS
from binaural_localization.errors import BinauralError
from binaural_localization.settings import setting

OPENING_SECONDS = 10.0
FROZEN_SECONDS = 2.0
SETTLING_SECONDS = 0.2


@dataclass(frozen=True)
class CaptureSettings:
    device: str = setting(
        "Part of the input's name, or its index (see `binaural devices`). "
        "Empty for the system's default.",
        "",
    )
    channels: tuple[int, ...] = setting(
        "The device's channels for the left and the right ear, or for each microphone of an "
        "array, counted from 0. Empty: the model's own, or else 0 and 1.",
        (),
        limits=(0, LAST_CHANNEL),
    )
    sample_rate: int | None = setting(
        "Unset for the device's own rate.", None, unit="Hz", limits=RATE_LIMITS
    )
    chunk_s: float = setting(
        "Audio per message. Shorter chunks cost more CPU; an estimate takes 40 ms in any case.",
        BLOCK_SECONDS,
        unit="s",
        limits=(0.005, 0.5),
    )

    def __post_init__(self) -> None:
        check_named(self.channels, "'channels'")


@dataclass(frozen=True, eq=False)
class CapturedChunk:
    samples: NDArray[np.int32]
    """Shape (frames, microphones), full scale whatever the device's own depth."""
    sample_rate: int
    time: float
    """When the first frame was captured, on the clock of `time.monotonic`."""
    lost: float
    """Seconds of audio lost just before this chunk."""
    overflowed: bool
    """True if any was lost, even too little to measure."""


class Microphone:
    """One input. `chunks` can be called again after a failure, and finds the same device."""

    def __init__(self, settings: CaptureSettings, microphones: Microphones = NO_MODEL) -> None:
        microphones.check(settings.channels)
        self._settings, self._microphones = settings, microphones
        self._choice = DeviceChoice(settings.device)
        self._portaudio: _PortAudio | None = None
        self.name = ""
        """The device's full name, once it has been found."""

    def chunks(self) -> Generator[CapturedChunk, None, None]:
        """Capture until the iterator is closed. A BinauralError says why the device failed."""
        with closing(_PortAudio()) as self._portaudio:
            device = self._choice.pick(self._portaudio.inputs())
            self.name = device.name
            yield from self._capture(self._portaudio, device)

    def interrupt(self) -> None:
        """From another thread: make `chunks` fail now."""
        if self._portaudio:
            self._portaudio.kill()

    def _capture(self, portaudio: "_PortAudio", device: InputDevice) -> Iterator[CapturedChunk]:
        choose = partial(self._microphones.on_device, named=self._settings.channels)
        origin = f"'{device.name}'"
        needed = max(self._microphones.wanted(self._settings.channels)) + 1
        # A plug-in claims many more channels than its source has, which are known once it is open.
        claimed = device.channels if device.is_hardware else min(needed, device.channels)
        ears = list(choose(claimed, origin))
        width = (
            needed if device.is_hardware else min(max(needed, UNMIXED_CHANNELS), device.channels)
        )
        rate = self._settings.sample_rate or device.sample_rate
        frames = round(self._settings.chunk_s * rate)
        portaudio.open(device=device.index, channels=width, samplerate=rate, blocksize=frames)
        failure = (
            f"Cannot open '{device.name}' at {rate} Hz ({{reason}}). "
            "Close any program that is using it, or set a sample rate that it supports."
        )
        # A device starts with a click, and with a burst of old audio that would mislead the clock.
        settled = portaudio.receive(OPENING_SECONDS, failure)[1] + SETTLING_SECONDS
        if not device.is_hardware:
            ears = stream_channels(choose, portaudio.pid) or ears
        failure = f"Lost '{device.name}' ({{reason}}). Check its cable and its driver."
        clock = CaptureClock(frames / rate)
        while True:
            data, observed, overflowed = portaudio.receive(FROZEN_SECONDS, failure)
            if observed >= settled:
                settled = 0.0
                samples = np.frombuffer(data, np.int32).reshape(-1, width).take(ears, axis=1)
                began, lost = clock.stamp(observed, overflowed)
                yield CapturedChunk(samples, rate, began, lost, overflowed or lost > 0)


def list_inputs() -> list[InputDevice]:
    """The inputs that can be opened now. ALSA leaves out those that are busy."""
    with closing(_PortAudio()) as portaudio:
        return portaudio.inputs()


class _PortAudio:
    """Our end of `device_process`."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        script = Path(__file__).with_name("device_process.py")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, str(script), str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # ALSA complains there of every device that it lacks.
                start_new_session=True,  # Ctrl-C is for the parent.
            )
        self.pid = self._process.pid

    def inputs(self) -> list[InputDevice]:
        inputs = self.receive(OPENING_SECONDS, "Cannot list the sound devices: {reason}")
        return [InputDevice(*one) for one in inputs]

    def open(self, **arguments: int) -> None:
        with suppress(OSError):  # If the process has died, `receive` will say so.
            self._connection.send(arguments)

    def receive(self, seconds: float, failure: str) -> Any:
        """The next message, or a BinauralError: `failure` with its {reason} filled in."""
        try:
            ready = self._connection.poll(seconds)
            message = self._connection.recv() if ready else f"frozen: no answer in {seconds:g} s"
        except (EOFError, OSError):
            message = "PortAudio crashed"
        if isinstance(message, str):
            raise BinauralError(failure.replace("{reason}", message))
        return message

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.communicate()
        self._connection.close()
