"""Turns the head to whoever is speaking."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, PointStamped
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Float32, Int32
from std_srvs.srv import SetBool

from binaural_localization.angles import head_vector
from binaural_localization.audio.timeline import stamp_of
from binaural_localization.behaviour.settings import PanTiltSettings, TurningSettings
from binaural_localization.behaviour.state import State
from binaural_localization.behaviour.turner import Gaze, HeadTurner
from binaural_localization.localization.mounting import Mounting
from binaural_localization.nodes.frames.tf import Frames
from binaural_localization.nodes.plumbing import clock, talker_cloud
from binaural_localization.nodes.plumbing.diagnostics import ERROR, OK, WARN, Diagnostics, Report
from binaural_localization.nodes.plumbing.mute import Mute, Speaking
from binaural_localization.nodes.plumbing.neck import NeckTopics
from binaural_localization.nodes.plumbing.parameters import ConfigurableNode, Parameters
from binaural_localization.nodes.plumbing.qos import LATCHED
from binaural_localization.settings import setting

TICK_SECONDS = 0.2
NOBODY = -1
TWO_LOCALIZERS = "Stopped: {} has several publishers. Stop or remap all but one localizer."
_LEVELS: dict[str, bytes] = {
    **dict.fromkeys((State.WRONG_WAY, State.REVERSED, State.WRONG_TILT), ERROR),
    **dict.fromkeys((State.NOT_ON_HEAD, State.NOT_ON_BODY), ERROR),
    **dict.fromkeys((State.IN_DOUBT, State.TILT_IN_DOUBT, State.STALE), WARN),
}


@dataclass(frozen=True)
class HeadTurnerParameters:
    neck: PanTiltSettings
    turning: TurningSettings
    mounting: Mounting
    start_enabled: bool = setting("False leaves the head alone until the enable service.", True)
    look_at_distance_m: float = setting(
        "How far away to put the look-at point and its frame. Microphones give no distance.",
        1.5,
        unit="m",
        limits=(0.1, 100),
        live=True,
    )
    attended_frame: str = setting(
        "The TF frame of the attended talker. Each robot on one /tf needs its own. Empty: none.",
        "attended_talker",
    )


class HeadTurnerNode(ConfigurableNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("head_turner", **options)
        self.parameters = Parameters(self, HeadTurnerParameters, self._on_change)
        given = self.parameters.current
        self._neck = NeckTopics(self, given.neck)
        self.turner = HeadTurner(self._neck.neck, self._neck.head, given.turning, given.mounting)
        self.turner.enable(given.start_enabled)
        self._look_at = self.create_publisher(PointStamped, "sound/look_at", 10)
        self._frames = Frames(self)
        self._attended = self.create_publisher(Int32, "sound/attended", LATCHED)
        self._announced = Int32(data=NOBODY)
        self._attended.publish(self._announced)
        self.create_subscription(Int32, "~/attend_to", self._on_attend_to, 10)
        self._tracks = self.create_subscription(PointCloud2, "sound/talkers", self._on_tracks, 10)
        self._posteriors = self._subscribe_to_posteriors()
        self._posterior_topic = self._posteriors.topic_name
        self._mute, self._speaking = Mute(self, self._on_mute), Speaking(self, self._on_speaking)
        self.create_subscription(Float32, "sound/miswiring", self._on_miswiring, LATCHED)
        self.create_service(SetBool, "~/enable", self._on_enable)
        self.create_timer(TICK_SECONDS, self._tick)
        Diagnostics(self, self._report, given.neck.neck_joint)

    def destroy_node(self) -> None:
        if hasattr(self, "_neck"):  # rclpy also destroys a node whose constructor has failed.
            self._neck.close()
        super().destroy_node()

    def _on_change(self, parameters: HeadTurnerParameters) -> None:
        self.turner.settings = parameters.turning

    def _subscribe_to_posteriors(self) -> Any:
        return self.create_subscription(
            LaserScan, "sound/posterior_stamped", self._on_posterior, 10
        )

    def _tick(self) -> None:
        # Posteriors that would be ignored are not taken: each costs as much as acting on tracks.
        if not self.count_publishers(self._tracks.topic_name):
            self._posteriors = self._posteriors or self._subscribe_to_posteriors()
        elif self._posteriors:
            self.destroy_subscription(self._posteriors)
            self._posteriors = None
        self._step()

    def _on_tracks(self, cloud: Any) -> None:
        if (sources := talker_cloud.sources_in(cloud)) is not None:
            self._neck.poll()
            now = clock.now(self)
            self._look(cloud, self.turner.hear(now, stamp_of(cloud, now), sources))

    def _on_posterior(self, scan: Any) -> None:
        """Other localizers publish this alone."""
        if not self.count_publishers(self._tracks.topic_name):
            self._neck.poll()
            now = clock.now(self)
            azimuths = scan.angle_min + scan.angle_increment * np.arange(len(scan.intensities))
            stamp = stamp_of(scan, now)
            self._look(scan, self.turner.hear_posterior(now, stamp, scan.intensities, azimuths))

    def _look(self, heard: Any, gaze: Gaze | None) -> None:
        self._step()
        if gaze is None or self.turner.attended is None:
            return
        given, source = self.parameters.current, gaze.source
        tilt = self._neck.head.tilt.at(stamp_of(heard, clock.now(self)))
        tilt = tilt if tilt and given.mounting.on_head else 0.0
        direction = head_vector(source.azimuth, source.elevation, tilt)
        x, y, z = (given.look_at_distance_m * float(part) for part in direction)
        if given.attended_frame:
            self._frames.publish(heard.header, {given.attended_frame: (x, y, z)})
        if gaze.speaks and self._look_at.get_subscription_count():
            self._look_at.publish(PointStamped(header=heard.header, point=Point(x=x, y=y, z=z)))

    def _on_attend_to(self, message: Any) -> None:
        if not self.turner.attend_to(None if message.data < 0 else message.data):
            self.get_logger().warning(
                f"Cannot attend to {message.data}: the head is stopped, or that id is not now in "
                f"{self._tracks.topic_name}. Send one that is, or {NOBODY} for the head to choose.",
                throttle_duration_sec=5.0,
            )
        self._step()

    def _on_mute(self, muted: bool) -> None:
        self.turner.muted = muted

    def _on_speaking(self, speaking: bool) -> None:
        self.turner.speaking = speaking

    def _on_miswiring(self, message: Any) -> None:
        self.turner.miswiring = message.data if math.isfinite(message.data) else 0.0

    def _on_enable(self, request: Any, response: Any) -> Any:
        self.turner.enable(request.data)
        self._step()
        response.success = True
        response.message = "The head turns to talkers." if request.data else State.DISABLED.value
        return response

    def _count_localizers(self) -> int:
        return max(map(self.count_publishers, (self._posterior_topic, self._tracks.topic_name)))

    def _step(self) -> None:
        self._neck.poll()
        ready = self._neck.has_controller and self._count_localizers() <= 1
        self.turner.step(clock.now(self), ready=ready)
        self._neck.keep_streaming()
        attended = NOBODY if self.turner.attended is None else self.turner.attended
        if attended != self._announced.data:
            self._announced.data = attended
            self._attended.publish(self._announced)

    def _report(self) -> Report:
        problem, state, neck = self._neck.problem(), self.turner.state, self._neck.neck
        values = {
            name: "unknown" if neck.unknown else f"{math.degrees(drive.joint.position):.1f}"
            for name, drive in (("neck_yaw_deg", neck.pan), ("neck_tilt_deg", neck.tilt))
            if drive
        }
        if self.turner.enabled:
            topic = self._posterior_topic
            if self._count_localizers() > 1:
                return Report(ERROR, TWO_LOCALIZERS.format(topic), values)
            if problem:
                return replace(problem, values=values)
            if not self._count_localizers():
                return Report(WARN, f"Nothing publishes {topic}. Start the localizer.", values)
            if state not in _LEVELS and (long := self._mute.problem() or self._speaking.problem()):
                return Report(WARN, long.message, values)
            if state not in _LEVELS:
                state = self.turner.tilt_problem or state
        return Report(_LEVELS.get(state, OK), state.value, values)
