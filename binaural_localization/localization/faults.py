"""What the microphones cannot tell, what was wrong with them in a stream, and for how long."""

from collections import Counter

from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.localization.estimate import INVERTED_ADVICE, Estimate
from binaural_localization.model.model import Model

MISWIRED_ODDS = 6.0
"""Log odds: about 400 to 1."""
_MISWIRED = (
    "As the head turns, talkers move as if on the other side from where they sound. The ears may "
    "be swapped (run `binaural check`), or neck_sign (--neck-reversed) may be wrong."
)
_LEFT_OUT = (
    "Microphone {} (counted from 0, in the model's order) has failed, and is left out. "
    "Check its wiring and gain with `binaural check`."
)


def blind_spots(model: Model) -> list[str]:
    """What an array's shape hides, for a user who expects it to hear all round."""
    if model.array is None or model.hears_all_round:
        return []
    shape = "a line" if model.array.is_line else "an upright plane"
    height = "" if model.tells_elevation else " Like two ears, they give no elevation."
    return [
        f"The microphones are in {shape}, so until the head turns they cannot tell its front from "
        f"its back.{height}"
    ]


def faults_of(estimate: Estimate) -> list[str]:
    """The cause and the fix of each fault that touches this estimate."""
    if estimate.status.is_fault:
        return [estimate.status.advice]
    wiring = [_MISWIRED] * (estimate.miswiring > MISWIRED_ODDS)
    wiring += [INVERTED_ADVICE] * estimate.inverted
    return wiring + list(map(_LEFT_OUT.format, estimate.left_out))


class FaultLog:
    """Counts the estimates that a fault of the microphones touched."""

    def __init__(self) -> None:
        self._blocks = 0
        self._counts: Counter[str] = Counter()
        self._first_times: dict[str, float] = {}

    def add(self, estimate: Estimate) -> None:
        self._blocks += 1
        for advice in faults_of(estimate):
            self._counts[advice] += 1
            self._first_times.setdefault(advice, max(0.0, estimate.time - BLOCK_SECONDS))

    def notes(self) -> list[str]:
        """The cause and the fix of each fault that lasted a second, or a third of the time."""
        total = self._blocks
        return [
            f"For {count * BLOCK_SECONDS:.1f} s of {total * BLOCK_SECONDS:.1f} s, first at "
            f"{self._first_times[advice]:.1f} s: {advice}"
            for advice, count in self._counts.most_common()
            if count >= min(1 / BLOCK_SECONDS, total / 3)
        ]
