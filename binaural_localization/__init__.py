"""Hearing for robots, with two ears or an array."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from binaural_localization.catalog import load_model
    from binaural_localization.errors import BinauralError
    from binaural_localization.localization.estimate import Estimate, Status
    from binaural_localization.localization.localizer import Localizer
    from binaural_localization.model.model import Model
    from binaural_localization.tracking.source import Source

__all__ = ["BinauralError", "Estimate", "Localizer", "Model", "Source", "Status", "load_model"]

_HOMES = {
    "BinauralError": "errors",
    "Estimate": "localization.estimate",
    "Localizer": "localization.localizer",
    "Model": "model.model",
    "Source": "tracking.source",
    "Status": "localization.estimate",
    "load_model": "catalog",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that an executable can limit BLAS threads before numpy loads.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
