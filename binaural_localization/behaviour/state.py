"""What the head turner reports of itself."""

from enum import Enum


class State(str, Enum):
    """What the turner is doing, or why nothing."""

    DISABLED = "Disabled: the head is left alone."
    WRONG_WAY = (
        "Stopped: turning made the error grow. The ears may be swapped (run `binaural check`), "
        "neck_sign may be wrong, or the localizer may get no joint states. "
        "Mend that, then call the enable service."
    )
    IN_DOUBT = (
        "Stopped until it is quiet: turning made the error grow. Unless the talker is behind the "
        "robot, the ears are swapped (run `binaural check`) or neck_sign is wrong."
    )
    NOT_ON_HEAD = (
        "Stopped: the talker's azimuth stays the same when the neck turns. If the microphones do "
        "not turn with the head, set microphones_on: body for this node and the localizer."
    )
    NOT_ON_BODY = (
        "Stopped: the talker's azimuth changes when the neck turns. If the microphones turn with "
        "the head, set microphones_on: head for this node and the localizer."
    )
    REVERSED = (
        "Stopped: the talker seems to move by twice each turn. neck_sign is wrong, or the "
        "microphones are in mirrored order (run `binaural check`)."
    )
    TILT_IN_DOUBT = (
        "Staying level for this talker: tilting changed their elevation. Unless they are below a "
        "flat array, tilt_sign is wrong or the localizer has no tilt_joint."
    )
    WRONG_TILT = (
        "Tilting has stopped: it changes each talker's elevation. tilt_sign may be wrong, the "
        "localizer may have no tilt_joint, or people may be below a flat array. "
        "Mend that, then call the enable service."
    )
    STALE = "Not moving: the posteriors are stale. Check the clocks, use_sim_time and the load."
    IDLE = "Nobody is speaking."
    PROBING = "Turning a little, to tell front from back."
    TURNING = "Turning to a talker."
    FACING = "Facing a talker."
    AT_LIMIT = "Looking as far as the neck allows."
    RETURNING = "Returning to centre."
