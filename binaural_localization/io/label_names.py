"""The azimuth that a file's name gives, such as `-30`, `left_30`, `Right 45 deg` or `az330`."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from binaural_localization.errors import BinauralError

_NUMBER = r"\d+(?:[.,p]\d+)?"
_GAP = r"[\s_=-]*"
_WORD = r"(?<![a-z])(?:{})(?![a-z])"
_COUNTERS = "take|rep|repeat|run|trial|try|copy|track|part|no|nr|v|ch|subject|session"
_NOT_AN_ANGLE = re.compile(
    rf"\(\d\)|{_WORD.format(_COUNTERS)}[\s_#-]?\d+(?![\d.,]|{_GAP}deg)"
    rf"|{_NUMBER}(?:k|khz|hz|s|sec|ms|m|cm|mm|db|bit|ch)(?![a-z])|\d{{4}}-\d\d-\d\d"
)
_ELEVATION = re.compile(rf"{_WORD.format('el|ele|elev|elevation')}[\s_=+-]*({_NUMBER})")
_SIDE = _WORD.format("left|right|l|r")
_MARKS = (
    (
        rf"{_WORD.format('az|azi|azim|azimuth|angle|yaw')}[\s_=+-]*$",
        rf"{_GAP}{_WORD.format('deg|degs|degree|degrees')}",
    ),
    (rf"{_WORD.format('deg')}[\s_=+-]*$", "(?!)"),
    (rf"{_SIDE}[\s_=+-]*$", rf"{_GAP}{_SIDE}"),
)
"""What stands before or after an azimuth and no other number, the surest first."""
_MIT = re.compile(r"h(-?\d+)e([0-2]\d\d|3[0-5]\d)a")
"""As in MIT's KEMAR set: the elevation, then the azimuth, clockwise."""
_AHEAD = _WORD.format("front|ahead|cent(?:er|re)")
_BEHIND = _WORD.format("back|behind|rear")
_SPELLINGS = str.maketrans({**dict.fromkeys("−–—‐‑", "-"), **dict.fromkeys("°º˚", "deg ")})


def azimuth_in_name(name: str, siblings: Iterable[str] = ()) -> float:
    """Degrees, left positive, from a name without its suffix. An unclear name is refused.

    `siblings`, the other names in the folder, settle whether the hyphen in `az-30` is a minus.
    """
    plain = _normalized(name)
    if mit := _MIT.fullmatch(plain):
        plain = f"elevation {mit[1]} azimuth {-int(mit[2]) % 360}"
    text = _NOT_AN_ANGLE.sub(lambda match: "#" * len(match[0]), plain)
    if any(_value(match[1]) for match in _ELEVATION.finditer(text)):
        raise BinauralError("it is not in the horizontal plane")
    text = _ELEVATION.sub(lambda match: "#" * len(match[0]), text)
    if re.search(_WORD.format("rad|radians?|cw|clockwise|o'?clock"), text):
        raise BinauralError("it does not count in degrees to the left")
    ahead, behind = re.search(_AHEAD, text), re.search(_BEHIND, text)
    sides = {word[0] for word in re.findall(_WORD.format("left|right"), text)}
    numbers = list(re.finditer(_NUMBER, text))
    if not numbers:
        if sides or bool(ahead) == bool(behind):
            raise BinauralError("it gives no angle")
        return 0.0 if ahead else 180.0

    number = _choose(text, numbers)
    before, after, size = text[: number.start()], text[number.end() :], _value(number[0])
    beside = re.findall(rf"({_SIDE})[\s_=+-]*$", before)
    beside += re.findall(rf"^{_GAP}(?:deg[a-z]*{_GAP})?({_SIDE})", after)
    sides |= {word[0] for word in beside}
    if size > (180 if sides else 360):
        raise BinauralError(f"{size:g} is too large for an angle{' to one side' if sides else ''}")
    if (behind and size != 180) or (ahead and size != 0 and not sides):
        raise BinauralError(f"{size:g} could count from the front or the back, to either side")
    if size in (0, 180, 360):
        return size % 360
    if len(sides) > 1:
        raise BinauralError("it says both left and right")
    if not sides:
        return size * _sign(plain[: number.start()], siblings)
    if re.search(r"(?:^|[\s_=(-])-$|minus|neg", before) or (before[-1:] == "+" and "r" in sides):
        raise BinauralError("it has both a side and a sign")
    return size if "l" in sides else -size


def _normalized(name: str) -> str:
    text = unicodedata.normalize("NFKC", name.translate(_SPELLINGS))
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).casefold().strip()


def _value(number: str) -> float:
    return float(re.sub("[,p]", ".", number))


def _choose(text: str, numbers: list[re.Match[str]]) -> re.Match[str]:
    for lead, tail in _MARKS:
        marked = [
            number
            for number in numbers
            if re.search(lead, text[: number.start()]) or re.match(tail, text[number.end() :])
        ]
        if marked:
            break
    first, *others = marked or numbers
    if others:
        raise BinauralError(f"either {first[0]} or {others[0][0]} could be the angle")
    whole = re.search(r"(\d+)_$", text[: first.start()])
    if whole and len(first[0]) == 1 and first[0] != "0":
        raise BinauralError(f"the angle could be {first[0]} or {whole[1]}.{first[0]}")
    return first


def _sign(before: str, siblings: Iterable[str]) -> int:
    if re.search(rf"(?:^|[\s_=(\[-])-$|{_WORD.format('minus|neg|negative')}[\s_-]?$", before):
        return -1
    if re.search(rf"{_WORD.format('m|n')}$|^-\s+$", before):
        raise BinauralError(f"the '{before.strip()[-1]}' may or may not be a minus sign")
    if not before.endswith("-") or re.search(rf"{_WORD.format('plus|pos')}-$", before):
        return 1
    if (sign := _hyphen_after(before[:-1], tuple(siblings))) is None:
        raise BinauralError("its hyphen could be a minus sign or only a separator")
    return sign


@lru_cache(maxsize=64)
def _hyphen_after(start: str, siblings: tuple[str, ...]) -> int | None:
    """-1 if the names that begin so show it to be a minus sign, and 1 if a separator."""
    endings = [name[len(start) :] for name in map(_normalized, siblings) if name.startswith(start)]
    is_sign = any(re.match(r"\+?0*[1-9]", ending) for ending in endings)
    separates = any(re.match(r"-[+-]\d|-(?:19|[23]\d)\d(?!\d)", ending) for ending in endings)
    return None if is_sign == separates else -1 if is_sign else 1
