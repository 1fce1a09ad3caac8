"""A simulated servo, which follows its scene's course until its first command."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from binaural_localization.behaviour.motion import Motion, Waypoint
from binaural_localization.simulation.scene import NeckJoint


class SimulatedJoint:
    """It keeps its limits of position and speed, whatever it is told."""

    def __init__(self, joint: NeckJoint) -> None:
        self._joint = joint
        self.position = joint.limited(float(joint.course.at(0.0)))
        self._commands: deque[Motion] = deque()
        self._motion: Motion | None = None

    def command(self, motion: Motion) -> None:
        """From the time of its first waypoint, `motion` replaces whatever went before.

        As ros2_control's trajectory controller does with a joint that reports no velocity, it
        begins a trajectory at rest where the joint is, whatever that first waypoint says.
        """
        self._commands.append(motion)

    def delay(self, seconds: float) -> None:
        """Move its commands in time, as the scene's clock is moved."""
        self._commands = deque(motion.delayed(seconds) for motion in self._commands)
        self._motion = self._motion and self._motion.delayed(seconds)

    def advance(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        """Its position at each of these evenly spaced moments, of which the first is now."""
        step = float(times[1] - times[0])
        reach = self._joint.speed * step
        positions = [self.position]
        later = times[1:].tolist()
        for time, scripted in zip(later, self._joint.course.at(later).tolist(), strict=True):
            while self._commands and self._commands[0].waypoints[0].time <= time:
                first, *rest = self._commands.popleft().waypoints
                here = Waypoint(first.time, self.position)
                self._motion = Motion((here, *rest) if rest else (first,))
            change = scripted - self.position
            if self._motion:
                change = self._motion.at(time).position - self.position
                # A servo stops; an exponential approach would whine for ever.
                if abs(change) > 1e-3:
                    change *= step / (step + self._joint.lag)
            self.position = self._joint.limited(self.position + min(max(change, -reach), reach))
            positions.append(self.position)
        return np.array(positions)
