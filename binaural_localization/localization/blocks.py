"""Chunks of any length and sample type, cut into 40 ms blocks of float32."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binaural_localization.audio.pcm import to_float
from binaural_localization.errors import BinauralError


def checked(chunk: ArrayLike, microphones: int = 2) -> NDArray[Any]:
    """`chunk` as an array, if it is audio from so many microphones."""
    audio = np.asarray(chunk)
    if audio.shape[1:] == (microphones,) and audio.dtype.kind in "fiu":
        return audio
    if audio.size == 0:
        return np.empty((0, microphones), np.float32)
    if audio.dtype.kind not in "fiu":
        raise BinauralError(
            f"The audio holds {audio.dtype} values. Pass an array of float or integer PCM; "
            f"for raw bytes, use numpy.frombuffer(data, dtype).reshape(-1, {microphones})."
        )
    ears = microphones == 2
    if audio.ndim == 1 or audio.shape[1:] == (1,):
        needs = (
            "two ears. Record in stereo" if ears else "all the microphones. Record them together"
        )
        raise BinauralError(
            f"The audio is mono, and localizing takes {needs} and pass an array of shape "
            f"(frames, {microphones}); if interleaved, use .reshape(-1, {microphones})."
        )
    raise BinauralError(
        f"The audio has shape {audio.shape}, and should be (frames, {microphones}), "
        + ("left ear first" if ears else "in the order of the model's microphones")
        + f". Transpose it, or choose channels as in audio[:, {list(range(microphones))}]."
    )


class Blocks:
    """Holds back what does not yet fill a block."""

    def __init__(self, length: int, microphones: int = 2) -> None:
        self.length = length
        self._rest = np.empty((microphones, 0), np.float32)
        self.waiting = 0
        """Frames held back."""

    @property
    def rest(self) -> NDArray[np.float32]:
        """(microphones, `waiting`): what is held back."""
        return self._rest

    def push(self, audio: NDArray[Any]) -> NDArray[np.float32]:
        """The whole blocks so far, (microphones, blocks, length), with integers scaled to ±1."""
        fresh = to_float(audio.T)
        joined = np.concatenate((self._rest, fresh), axis=1) if self.waiting else fresh
        count = joined.shape[1] // self.length
        self._rest, self.waiting = joined[:, count * self.length :], joined.shape[1] % self.length
        return joined[:, : count * self.length].reshape(len(joined), count, self.length)
