"""Other packages' message types, generated for real from their field lists.

Two of the packages have the same name, so each is built under a prefix of its own, and a process
sees one only through the environment that `generate` returns.
"""

import ctypes
import fcntl
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

from binaural_localization.audio.ros_messages import message_class

CACHE = Path(__file__).parents[1] / ".messages_cache"
"""Hidden, so that colcon does not take what is in it for packages to build."""
HEADER = "std_msgs/Header header"
PACKAGES = {
    "ros-drivers": (
        "audio_common_msgs",
        {
            "AudioData": "uint8[] data",
            "AudioDataStamped": f"{HEADER}; AudioData audio",
            "AudioInfo": "uint8 channels; uint32 sample_rate; string sample_format; "
            "uint32 bitrate; string coding_format",
        },
    ),
    "mgonzs13": (
        "audio_common_msgs",
        {
            "AudioStamped": f"{HEADER}; Audio audio",
            "Audio": "AudioData audio_data; AudioInfo info",
            "AudioData": "float32[] float32_data; int32[] int32_data; int16[] int16_data; "
            "int8[] int8_data; uint8[] uint8_data",
            "AudioInfo": "int32 format; int32 channels; int32 rate; int32 chunk",
        },
    ),
    "introlab": (
        "audio_utils_msgs",
        {
            "AudioFrame": f"{HEADER}; string format; uint32 channel_count; "
            "uint32 sampling_frequency; uint32 frame_sample_count; uint8[] data"
        },
    ),
    "tf2": ("tf2_msgs", {"TFMessage": "geometry_msgs/TransformStamped[] transforms"}),
    "hri": ("hri_msgs", {"IdsList": f"{HEADER}; string[] ids"}),
    "naoqi": (
        "naoqi_bridge_msgs",
        {
            "AudioBuffer": f"{HEADER}; uint16 frequency; uint8[] channel_map; int16[] data",
            "JointAnglesWithSpeed": f"{HEADER}; string[] joint_names; float32[] joint_angles; "
            "float32 speed; uint8 relative",
        },
    ),
}
MANIFEST = """<package format="3">
  <name>{name}</name><version>0.0.0</version><description>For tests.</description>
  <maintainer email="nobody@example.org">nobody</maintainer><license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.20)
project({name})
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package({uses} REQUIRED)
# The ROS wheels name an include folder of the machine that built them.
foreach(used {uses} std_msgs builtin_interfaces)
  set_target_properties(${{used}}::${{used}}__rosidl_generator_py
    PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endforeach()
# rclpy needs none of the C++, which takes the longest to build.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
rosidl_generate_interfaces({name} {files} DEPENDENCIES {uses})
ament_package()
"""
_LIBRARIES = (
    "generator_c",
    "typesupport_c",
    "typesupport_fastrtps_c",
    "typesupport_introspection_c",
    "generator_py",
)


def can_generate():
    return bool(shutil.which("cmake") and importlib.util.find_spec("ament_package"))


def generate(*packages):
    """The environment variables with which a new process can use these of PACKAGES."""
    prefixes = [_installed(package) for package in packages]
    return {
        "PYTHONPATH": _before("PYTHONPATH", *(next(x.glob("**/*-packages")) for x in prefixes)),
        "LD_LIBRARY_PATH": _before("LD_LIBRARY_PATH", *(x / "lib" for x in prefixes)),
    }


def load(package):
    """Its `msg` module, in this process and for good: not for one that changes a node's choices."""
    prefix, name = _installed(package), PACKAGES[package][0]
    # ROS opens these by name alone, and LD_LIBRARY_PATH is read only when a process starts.
    for library in _LIBRARIES:
        ctypes.CDLL(prefix / "lib" / f"lib{name}__rosidl_{library}.so")
    sys.path.append(str(next(prefix.glob("**/*-packages"))))
    message_class.cache_clear()
    return importlib.import_module(f"{name}.msg")


def _installed(package):
    recipe = repr((PACKAGES[package], CMAKE_LISTS, importlib.util.find_spec("rclpy").origin))
    folder = CACHE / f"{package}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            _build(*PACKAGES[package], folder)
            (folder / "done").touch()
    return folder / "install"


def _before(variable, *paths):
    return os.pathsep.join(filter(None, [*map(str, paths), os.environ.get(variable)]))


def _build(name, messages, folder):
    (folder / "msg").mkdir(exist_ok=True)
    for message, fields in messages.items():
        (folder / "msg" / f"{message}.msg").write_text(fields.replace("; ", "\n") + "\n")
    files = " ".join(f"msg/{message}.msg" for message in messages)
    (folder / "package.xml").write_text(MANIFEST.format(name=name))
    uses = "geometry_msgs" if "geometry_msgs/" in str(messages) else "std_msgs"
    (folder / "CMakeLists.txt").write_text(CMAKE_LISTS.format(name=name, files=files, uses=uses))
    prefixes = os.environ.get("AMENT_PREFIX_PATH", sys.prefix)
    environment = os.environ | {
        "AMENT_PREFIX_PATH": prefixes,
        "CMAKE_PREFIX_PATH": prefixes,
        "PATH": _before("PATH", Path(sys.executable).parent),
    }
    options = ["BUILD_TESTING=OFF", f"Python3_EXECUTABLE={sys.executable}"]
    options.append(f"CMAKE_INSTALL_PREFIX={folder}/install")
    for arguments in (
        ["-B", "build", *(f"-D{option}" for option in options)],
        ["--build", "build", "--parallel", "2", "--target", "install"],
    ):
        subprocess.run(["cmake", *arguments], cwd=folder, env=environment, check=True)
