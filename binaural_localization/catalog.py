"""From a model's name to the model."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from binaural_localization.errors import BinauralError
from binaural_localization.io.array_file import array_path, read_array
from binaural_localization.model.file import read_model, save_model
from binaural_localization.model.model import Model
from binaural_localization.shipped import shipped_path
from binaural_localization.text_file import user_path

SHIPPED = ("kemar", "kemar_itld")
GEOMETRIES = {"pair": ("spacing", 0.01, 0.5), "sphere": ("radius", 0.01, 0.2)}
CHOICES = """A model describes your robot's head. Name one of:
  my_robot.npz   made by `binaural calibrate` or `binaural train`: the most accurate
  array:NAME     a known array, such as array:respeaker_usb, or your own array:FILE.yaml
  pair:0.058     two bare microphones, that many metres apart
  sphere:0.09    ears on a rigid head of that radius in metres
  kemar          a head and ears like a person's
  kemar_itld     the same head, with Karthik and Ghosh's own classifier"""
_TRAINING_CODE = ("angles", "acoustics/*", "audio/timebase", "cues/*", "model/*", "training/*")
"""A cached model is used only by the code that made it."""
_BUILD = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "import binaural_localization; binaural_localization.load_model(sys.argv[1])"
)


def load_model(
    name: str | os.PathLike[str] | None = None,
    *,
    build_apart: bool = False,
    on_build: Callable[[str], object] | None = None,
) -> Model:
    """A shipped model, a model file, `array:NAME`, or `pair:SPACING` or `sphere:RADIUS` in metres.

    A geometry's model takes some seconds to build on first use, and is then cached. That takes
    up to 300 MB, much of which the process keeps: `build_apart` leaves it to another process.
    `on_build` is given a sentence for the user before it begins.
    """
    text = os.fspath(name or "").strip()
    if not text:
        raise BinauralError(
            "No model was named. There is no default: the wrong head gives wrong angles.\n"
            + CHOICES
        )
    kind, _, written = text.partition(":")
    shape = kind.lower()
    geometry = read_array(written) if shape == "array" else None
    if not geometry and (path := model_path(text)):
        return read_model(path)
    if not geometry and shape not in GEOMETRIES:
        raise BinauralError(f"There is no model or model file called {text!r}.\n{CHOICES}")
    size = geometry.positions if geometry else _metres(shape, written)
    file = _cache_file(shape, size)
    if not (model := _cached(file)):
        if on_build:
            on_build(f"Training the model for {text}. This happens once, and can take a minute.")
        model = (build_apart and _built_apart(text, file)) or _built(shape, size, file)
    if not geometry:
        return model
    array = model.array and replace(model.array, channels=geometry.channels)
    return replace(model, origin=f"array:{geometry.name}", array=array)


def model_path(name: str | None) -> Path | None:
    """The file that `load_model` reads for this name, if it names one."""
    text = (name or "").strip()
    if text.lower() in SHIPPED:
        return shipped_path("models", f"{text.lower()}.npz")
    if text.lower().startswith("array:"):
        return array_path(text.partition(":")[2])
    path = user_path(text)
    return path if path.is_file() else None


def _metres(shape: str, size: str) -> float:
    quantity, least, most = GEOMETRIES[shape]
    with suppress(ValueError):
        if least <= float(size) <= most:
            return float(size)
    raise BinauralError(
        f"{shape}:{size} is not a usable geometry. Give the {quantity} in metres, from {least} "
        f"to {most}, with a decimal point: 9 cm is {shape}:0.09."
    )


def _cache_file(shape: str, size: Any) -> Path:
    package = Path(__file__).parent
    sources = sorted(file for name in _TRAINING_CODE for file in package.glob(f"{name}.py"))
    code = _digest(b"".join(map(Path.read_bytes, sources)))
    label = _digest(size.tobytes()) if shape == "array" else size
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "binaural_localization" / f"{shape}_{label}_{code}.npz"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _cached(file: Path) -> Model | None:
    try:
        return read_model(file)
    except (OSError, BinauralError):
        return None


def _built_apart(name: str, file: Path) -> Model | None:
    """None if the other process fails, or has no cache to hand the model over in."""
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-c", _BUILD, name, *sys.path]
        subprocess.run(command, stderr=subprocess.DEVNULL, check=False)
    return _cached(file)


def _built(shape: str, size: Any, file: Path) -> Model:
    """`size` is metres, or an array's positions."""
    from binaural_localization.acoustics import array, sphere
    from binaural_localization.training.trainer import train

    responses: dict[str, Any] = {
        "array": array.array_responses,
        "pair": sphere.pair_responses,
        "sphere": sphere.sphere_responses,
    }
    model = train(responses[shape](size))
    # On a read-only home it is built again at the next start.
    with suppress(OSError, BinauralError):
        file.parent.mkdir(parents=True, exist_ok=True)
        save_model(model, file)
    return model
