"""Raw PCM bytes, in the formats that GStreamer names and audio_common passes on."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization.errors import BinauralError

_NAME = re.compile(r"[SU]8|(?:[SU](?:16|18|20|24|24_32|32)|F32|F64)[LB]E")


@dataclass(frozen=True)
class PcmFormat:
    """How one sample is stored."""

    kind: str
    """S for signed, U for unsigned, F for floating point."""
    bits: int
    width: int
    """Bytes, of which the low `bits` are used."""
    big_endian: bool

    def decode(self, data: NDArray[np.uint8]) -> NDArray[Any]:
        """Samples as floats, or as signed integers whose full scale is their type's."""
        order = ">" if self.big_endian else "<"
        if self.kind == "F":
            return data.view(f"{order}f{self.width}").astype(f"f{self.width}", copy=False)
        width = self.width
        if width == 3:
            padding = (1, 0) if self.big_endian else (0, 1)
            data, width = np.pad(data.reshape(-1, 3), ((0, 0), padding)).ravel(), 4
        words = data.view(f"{order}u{width}").astype(f"u{width}", copy=False)
        if unused := 8 * width - self.bits:
            words = words << words.dtype.type(unused)
        if self.kind == "U":
            words = words ^ words.dtype.type(1 << (8 * width - 1))
        return words.view(f"i{width}")


@lru_cache(maxsize=8)
def pcm_format(name: str) -> PcmFormat:
    """The format called S16LE, U8, S24_32BE, F32LE and so on. ALSA's S16_LE is read too."""
    plain = re.sub(r"_(?=[LB]E$)", "", name.strip().upper())
    if not _NAME.fullmatch(plain):
        raise BinauralError(
            f"The sample format {name!r} is not PCM that can be read. "
            "Set the driver's sample_format to S16LE, S24LE, S32LE or F32LE."
        )
    sizes = [int(size) for size in re.findall(r"\d+", plain)]
    return PcmFormat(plain[0], sizes[0], (sizes[-1] + 7) // 8, plain.endswith("BE"))


def to_float(samples: NDArray[Any]) -> NDArray[np.float32]:
    """Float or integer samples as a new, contiguous array of float32 of full scale 1."""
    floats = samples.astype(np.float32, order="C")
    if samples.dtype.kind != "f":
        floats *= 2.0 ** (1 - 8 * samples.itemsize)
        if samples.dtype.kind == "u":
            floats -= 1
    return floats


def to_int16(samples: NDArray[Any]) -> NDArray[np.int16]:
    """Float or integer samples as 16 bits, clipped."""
    scaled = np.rint(np.nan_to_num(to_float(samples)).clip(-1, 1) * 2**15)
    return np.asarray(scaled.clip(max=2**15 - 1), np.int16)
