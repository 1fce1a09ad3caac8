"""From a verdict to a model file, without ever losing the model that was there."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from binaural_localization.calibration.verdict import Verdict
from binaural_localization.errors import BinauralError
from binaural_localization.model.file import model_bytes
from binaural_localization.model.model import Model
from binaural_localization.outputs import Outputs, spare_name
from binaural_localization.training.trainer import Progress, TrainingOptions, train


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before anything is recorded, a path that a model should not or cannot go to."""
    if path.is_dir() or (path.exists() and path.suffix.lower() != ".npz"):
        raise BinauralError(f"{path} is not a model. Name an output that ends in .npz.")
    Outputs(path, inputs=inputs)


def fit(
    verdict: Verdict, origin: str, progress: Progress | None = None, channels: Sequence[int] = ()
) -> Model:
    """The model of a good verdict, with an array's `channels`. A failed one raises its reason."""
    if verdict.responses is None:
        raise BinauralError(verdict.failure)
    model = train(replace(verdict.responses, origin=origin), TrainingOptions(), progress)
    record = {"left_out_error_deg": round(verdict.error_deg, 2), "takes": len(verdict.takes)}
    model = replace(model, training={**model.training, "calibration": record})
    return with_channels(model, channels)


def with_channels(model: Model, channels: Sequence[int] | None) -> Model:
    """An array's model that remembers where its microphones are in the device's stream."""
    if model.array is None or not channels:
        return model
    return replace(model, array=replace(model.array, channels=tuple(channels)))


def write(model: Model, path: Path) -> str:
    """Save the model, and say so.

    One that is there already becomes NAME.previous.npz, and what had that name gets a number.
    """
    said, previous = [f"Wrote {path}."], path.with_suffix(".previous.npz")
    with Outputs(path) as outputs:

        def keep(content: bytes, name: Path) -> None:
            with outputs.draft(name, follow_link=False) as draft:
                draft.write_bytes(content)

        if path.exists():
            replaced = path.read_bytes()
            if previous.is_file() and (older := previous.read_bytes()) != replaced:
                numbered = spare_name(previous, older, first=2)
                keep(older, numbered)
                said.append(f"{previous} was renamed {numbered.name}.")
            keep(replaced, previous)
            said.append(f"The model that was there is now {previous}.")
        with outputs.draft(path) as draft:
            draft.write_bytes(model_bytes(model))
    return " ".join(said)
