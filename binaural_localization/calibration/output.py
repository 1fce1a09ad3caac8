"""From a verdict to a model file, without ever losing the model that was there."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from binaural_localization.calibration.verdict import Verdict
from binaural_localization.errors import BinauralError
from binaural_localization.model.file import save_model
from binaural_localization.model.model import Model
from binaural_localization.training.trainer import Progress, TrainingOptions, train


def check_output(path: Path) -> None:
    """Refuse, before anything is recorded, a path that a model should not or cannot go to."""
    if path.is_dir() or (path.exists() and path.suffix.lower() != ".npz"):
        raise BinauralError(f"{path} is not a model. Name an output that ends in .npz.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise BinauralError(f"Cannot write {path}. Choose a folder that exists and can be written.")


def fit(verdict: Verdict, origin: str, progress: Progress | None = None) -> Model:
    """The model of a good verdict. A failed one raises its reason."""
    if verdict.responses is None:
        raise BinauralError(verdict.failure)
    model = train(replace(verdict.responses, origin=origin), TrainingOptions(), progress)
    record = {"left_out_error_deg": round(verdict.error_deg, 2), "takes": len(verdict.takes)}
    return replace(model, training={**model.training, "calibration": record})


def write(model: Model, path: Path) -> str:
    """Save the model, and say so. One that is there already is kept beside it."""
    kept = ""
    if path.exists():
        previous = path.with_suffix(".previous.npz")
        shutil.copy2(path, previous)
        kept = f" The model that was there is now {previous}."
    save_model(model, path)
    return f"Wrote {path}.{kept}"
