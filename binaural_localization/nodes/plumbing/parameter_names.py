"""Parameters that a node was given and does not declare: whose they are, and what was meant."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from binaural_localization.errors import BinauralError
from binaural_localization.nodes.parameter_list import OURS

_ROS = re.compile(r"use_sim_time|start_type_description_service|qos_overrides\..*")

LOWEST, HIGHEST = "neck_min_deg", "neck_max_deg"
SPEED, ACCELERATION, ENABLED = "max_speed_deg_s", "max_acceleration_deg_s2", "start_enabled"
TILT_LOWEST, TILT_HIGHEST = "tilt_min_deg", "tilt_max_deg"
SAFETY = (LOWEST, HIGHEST, TILT_LOWEST, TILT_HIGHEST, SPEED, ACCELERATION, ENABLED)

_WORDS = {
    word: meaning
    for meaning, words in {
        "enabled": "enable enabled disable disabled autostart active paused",
        "acceleration": "acceleration accel acc deceleration decel",
        "speed": "speed velocity vel",
        "low": "min minimum lower lowest low",
        "high": "max maximum upper highest high top",
        "limit": "limit limits bound bounds",
        "range": "range",
        "neck": "neck",
        "tilt": "tilt tilting pitch nod elevation",
        "down": "down downward downwards",
        "up": "up upward upwards",
        "part": "head joint joints pan yaw turn turner turning rotation servo motor motion move",
        "position": "angle position pos deg degree degrees rad radian radians",
        "other": "s sec second per dps squared angular left right soft hard safe safety allowed "
        "start startup initial initially default auto on at is has",
    }.items()
    for word in words.split()
}
"""The words of which people make a name for a neck's limit or switch."""


def check_names(
    given: Iterable[str],
    declared: Collection[str],
    neck_joint: object = "",
    tilt_joint: object = "",
) -> list[str]:
    """Warnings about what none of our nodes declares. One that moves a neck refuses some of it."""
    warnings, refusals = [], []
    for name in sorted(one for one in given if not _is_known(one, declared)):
        if SPEED in declared and (safety := _safety_meant(name, str(neck_joint), str(tilt_joint))):
            refusals.append(f"There is no parameter '{name}'. Did you mean {safety}?")
        elif meant := _misspelt(name, OURS.union(declared)):
            warnings.append(f"Ignoring parameter '{name}'. Did you mean '{meant}'?")
        else:
            warnings.append(f"Ignoring parameter '{name}': no node of this package has it.")
    if refusals:
        raise BinauralError(
            " ".join(refusals) + " Ignoring it could let the head move as you did not intend. "
            "Rename it and check its unit or, if it is another node's, move it from /** to that "
            "node's own section."
        )
    return warnings


def _is_known(name: str, declared: Collection[str]) -> bool:
    return name in declared or name in OURS or bool(_ROS.fullmatch(name))


def _misspelt(name: str, known: Iterable[str]) -> str:
    return next(iter(get_close_matches(name.lower(), known, n=1, cutoff=0.8)), "")


def _safety_meant(name: str, neck_joint: str, tilt_joint: str) -> str:
    """The limit or switch that this name resembles, in quotes; empty if none."""
    words = _words(name)
    own = dict.fromkeys(_words(f"{neck_joint} {tilt_joint}"), "part") | _WORDS
    meanings = {own.get(word) or own.get(_misspelt(word, own)) for word in words}
    if tilt_joint and tilt_joint in name:
        meanings.add("tilt")
    # A word such as wheel or camera makes it somebody else's, unless it also says neck.
    foreign = None in meanings and "neck" not in meanings
    # So does a range of nothing that turns, which is a sensor's.
    foreign |= "range" in meanings and not meanings & {"neck", "tilt", "part", "position"}
    meant = [] if foreign else _named_by(meanings)
    if not meant:
        # Without their units too, for names that are run together or badly mistyped.
        spellings = {one.partition("_deg")[0]: one for one in OURS} | {one: one for one in OURS}
        closest = get_close_matches("_".join(words), spellings, n=1, cutoff=0.85)
        meant = [spellings[one] for one in closest if spellings[one] in SAFETY]
    return " and ".join(f"'{one}'" for one in meant)


def _named_by(meanings: set[str | None]) -> list[str]:
    """The limits or switch that words with these meanings describe."""
    if "acceleration" in meanings:
        return [ACCELERATION]
    if "speed" in meanings:
        return [SPEED]
    if "tilt" in meanings:
        # Its limits are its switch too.
        ends = {TILT_LOWEST: {"low", "down"}, TILT_HIGHEST: {"high", "up"}}
        both = {"limit", "range", "enabled"}
    else:
        ends, both = {LOWEST: {"low"}, HIGHEST: {"high"}}, {"limit", "range"}
    if one_end := [end for end, words in ends.items() if meanings & words]:
        return one_end
    if meanings & both:
        return list(ends)
    return [ENABLED] if "enabled" in meanings else []


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
