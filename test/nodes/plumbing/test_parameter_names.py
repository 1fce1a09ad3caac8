"""Parameters that no node declares."""

import pytest

from binaural_localization.errors import BinauralError
from binaural_localization.nodes.executables import EXECUTABLES, parameters_class
from binaural_localization.nodes.parameter_list import OURS
from binaural_localization.nodes.plumbing.parameter_names import SAFETY, check_names
from binaural_localization.settings import declarations

NECK = {"neck_joint": "j", "command_topic": "commands", "neck_min_deg": -60, "neck_max_deg": 60}
MEANT = {
    "'max_speed_deg_s'": """max_speed max_velocity speed speed_limit maxSpeed MAX_SPEED maxspeed
        max_sped max_speed_rad_s max_speed_dps max_vel neck_speed max_angular_velocity
        limits.velocity joint_limits.head_1_joint.max_velocity head_turner.max_speed_deg_s
        joint_limits.gimbal_z.max_velocity max_speed_degrees_per_second max_veloctiy""",
    "'max_acceleration_deg_s2'": "max_accel acceleration max_acceleration_deg_s max_aceleration",
    "'neck_max_deg'": "neck_max joint_limits.max max_angle upper_limit neck_max_rad neck_mx_deg",
    "'neck_min_deg'": "neck_min min_position joint_limits.lower neck.min pan_min_deg neckmin",
    "'neck_min_deg' and 'neck_max_deg'": "joint_limits neck_range limit_deg neck_travel_limit",
    "'tilt_max_deg'": "tilt_max max_tilt pitch_max_deg tilt_up_limit tilt_mx_deg tilt_max_rad",
    "'tilt_min_deg'": "tilt_min min_pitch tiltmin joint_limits.gimbal_y.min_position",
    "'tilt_min_deg' and 'tilt_max_deg'": "tilt_limits tilt_range enable_tilt",
    "'start_enabled'": "enabled enable start_enable start_disabled autostart startenabled enabeld",
}
OTHERS = """robot_description wheel_radius max_wheel_speed max_vel_x camera.enabled update_rate
    laser_max_range FollowPath.max_speed_xy joint_limits.arm_1_joint.max_velocity enable_odom_tf
    max_range publish_rate max_iterations fan_speed head_camera.enabled joints linear.x.max_velocity
    neck_center_deg neck_sing dead_band max_backlog min_confidance probe max_seed_count
    tilt_sing tilt_center_deg tilt_dead_band camera_tilt_max"""


def declared(*executables):
    return {one.name for name in executables for one in declarations(parameters_class(name))}


def test_the_list_is_of_what_the_nodes_declare():
    assert declared(*EXECUTABLES) == OURS, "run scripts/build_reference.py"
    assert set(SAFETY) <= declared("head_turner")


@pytest.mark.parametrize(
    ("name", "meant"), [(name, meant) for meant, names in MEANT.items() for name in names.split()]
)
def test_a_name_like_a_limit_or_the_switch_is_refused(name, meant):
    with pytest.raises(BinauralError, match=rf"'{name}'\. Did you mean {meant}\?"):
        check_names([name], declared("head_turner"), "gimbal_z", "gimbal_y")


@pytest.mark.parametrize("name", OTHERS.split())
def test_any_other_name_is_only_a_warning(name):
    (warning,) = check_names([name], declared("head_turner"), "gimbal_z", "gimbal_y")
    assert f"'{name}'" in warning


@pytest.mark.parametrize(
    ("executable", "given", "meant"),
    [
        ("head_turner", {"max_speed": 30.5}, "max_speed_deg_s"),
        ("head_turner", {"enabled": False}, "start_enabled"),
        ("calibrator", {"joint_limits": {"max": 0.5}, "output": "unused.npz"}, "neck_max_deg"),
    ],
)
def test_a_node_that_moves_the_neck_does_not_start(ros, executable, given, meant):
    process = ros.start(executable, **NECK, **given)
    assert process.wait() == 1
    assert f"Did you mean '{meant}'?" in process.log and "Traceback" not in process.log


def test_the_localizer_only_warns_of_a_limit(ros, capfd):
    ros.add("localizer", model="kemar", max_speed=30.5)
    assert "Ignoring parameter 'max_speed'" in capfd.readouterr().err


def test_our_other_nodes_parameters_and_ros_s_own_are_silent(ros, capfd):
    qos = {"qos_overrides./tf.publisher.depth": 5}
    ros.add("head_turner", **NECK, **qos, model="kemar", rear=True, use_sim_time=False)
    assert "Ignoring" not in capfd.readouterr().err


def test_another_nodes_section_is_not_read(ros, tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text("/**/base:\n  ros__parameters:\n    max_speed: 1.0\n    enabled: true\n")
    turner = ros.start("head_turner", "--params-file", str(file), **NECK)
    ros.diagnosis("head_turner")
    assert "max_speed" not in turner.log
