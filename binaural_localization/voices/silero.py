"""Silero VAD on onnxruntime: finding its file, checking it, and running it."""

import importlib
import os
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from binaural_localization.errors import BinauralError
from binaural_localization.text_file import user_path

Array = NDArray[np.float32]
SpeechModel = str | os.PathLike[str] | None
"""`AUTO` for the installed `silero-vad` package's, or a path, or None for no speech decision."""
AUTO = "auto"
INSTALL = "pip install --no-deps onnxruntime silero-vad"
"""Their dependencies are torch and a newer numpy than ROS may have. The model needs neither."""
_INSTALLING = f"Beside a ROS installation, follow docs/install.md. Elsewhere, run: {INSTALL}"
RATE, WINDOW = 16_000, 576
"""Hz, and the samples that one probability is of."""
NO_STATE = np.zeros((2, 1, 128), np.float32)
LARGEST_BYTES = 2**26
_INSTALLED_FILES = ("silero_vad_16k_sequence.onnx", "silero_vad_16k_op15.onnx", "silero_vad.onnx")
"""The same weights, the quickest export first. Older releases lack the first ones."""
_RATE = np.array(RATE, np.int64)


class Silero:
    """It holds nothing of a stream, so all streams share it."""

    def __init__(self, path: Path) -> None:
        runtime = _runtime()
        options = runtime.SessionOptions()
        # With one thread there is no pool, and so nothing spins between calls.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised, and need not be printed too.
        try:
            self._session = runtime.InferenceSession(
                path.read_bytes(), options, providers=["CPUExecutionProvider"]
            )
            self._takes_sequences = "h" in {each.name for each in self._session.get_inputs()}
            (probability,), _ = self.hear(np.zeros((1, WINDOW), np.float32), NO_STATE)
            usable = 0 <= probability <= 1
        except OSError as error:
            raise _bad_file(path, f"cannot be read ({error.strerror})") from error
        except Exception as error:  # onnxruntime's errors have no base class of their own.
            raise _bad_file(path, "is damaged, or is not Silero VAD in ONNX format") from error
        if not usable:
            raise _bad_file(path, "gives no probabilities")

    def hear(self, windows: Array, state: Array) -> tuple[list[float], Array]:
        """The probability of speech in each of a stream's next (count, `WINDOW`), and its state."""
        if self._takes_sequences:
            inputs = {"input": windows, "h": state[:1], "c": state[1:]}
            probabilities, *halves = self._session.run(None, inputs)
            return probabilities.tolist(), np.concatenate(halves)
        each = []
        for window in windows[:, None]:
            output, state = self._session.run(None, {"input": window, "state": state, "sr": _RATE})
            each.append(output.item())
        return each, state


def open_speech_model(choice: SpeechModel) -> tuple[Silero | None, str | None]:
    """The model, or else a note on why `AUTO` found none. A path that is of no use is an error."""
    if choice is None:
        return None, None
    if not isinstance(choice, str | os.PathLike):
        raise BinauralError(f'speech_model is {choice!r}. Pass "{AUTO}", a path, or None.')
    if choice != AUTO:
        return _open(user_path(choice)), None
    try:
        return _installed(), None
    except BinauralError as error:
        return None, f"Speech is not told from other sounds. {error}"


@lru_cache(maxsize=1)
def _installed() -> Silero:
    # Importing the package would import torch.
    try:
        folder = Path(str(metadata.distribution("silero-vad").locate_file("silero_vad/data")))
    except metadata.PackageNotFoundError:
        raise BinauralError(f"The speech model is not installed. {_INSTALLING}") from None
    for name in _INSTALLED_FILES:
        if (folder / name).is_file():
            return _open(folder / name)
    raise BinauralError(f"silero-vad has no model in {folder}. Run: {INSTALL} --force-reinstall")


def _open(path: Path) -> Silero:
    if not os.path.isfile(path):  # noqa: PTH113 (Path's may raise.)
        raise _bad_file(path, "is not a file")
    status = path.stat()
    if status.st_size > LARGEST_BYTES:
        raise _bad_file(path, "is far larger than Silero VAD")
    return _load(path.absolute(), status.st_mtime_ns)


@lru_cache(maxsize=2)
def _load(path: Path, modified: int) -> Silero:
    return Silero(path)


def _runtime() -> ModuleType:
    # Its builds report to Microsoft, and keep an id of the machine, unless this is set first.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return importlib.import_module("onnxruntime")
    except ImportError as error:
        raise BinauralError(
            f"The speech model needs onnxruntime ({error}). {_INSTALLING}"
        ) from error


def _bad_file(path: Path, fault: str) -> BinauralError:
    return BinauralError(
        f"The speech model {str(path)!r} {fault}. Name silero_vad.onnx of Silero VAD 5 or later, "
        f"or use {AUTO} after: {INSTALL} --force-reinstall"
    )
