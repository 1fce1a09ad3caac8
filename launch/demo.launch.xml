<?xml version="1.0"?>
<!-- A simulated head turns to talkers. Its topics, TF included, are in a namespace of their own. -->
<launch>
  <arg name="scene" default="demo" description="A scene's YAML file, or the name of a shipped one."/>
  <arg name="model" default="kemar" description="The localizer's model."/>
  <arg name="turn_head" default="true" description="Start head_turner on the simulated neck."/>
  <arg name="rviz" default="true" description="Start rviz2, and robot_state_publisher for it, if rviz2 is installed."/>

  <group>
    <!-- Nothing outlives the launch, which ends with any essential node. See tether.py. -->
    <let name="tether" value="python3 -I -S &quot;$(find-pkg-share binaural_localization)/launch/tether.py&quot; $(eval &quot;__import__('os').getpid()&quot;)"/>
    <let name="essential" value="$(var tether) essential $(var launch-prefix '')"/>
    <let name="optional" value="$(var tether) optional $(var launch-prefix '')"/>

    <let name="share" value="$(find-pkg-share binaural_localization)"/>
    <set_env name="ROS_AUTOMATIC_DISCOVERY_RANGE" value="LOCALHOST"/>
    <set_env name="ROS_LOCALHOST_ONLY" value="1" if="$(eval &quot;'$(env ROS_DISTRO none)' == 'humble'&quot;)"/>
    <push-ros-namespace namespace="demo"/>
    <set_remap from="/tf" to="tf"/>
    <set_remap from="/tf_static" to="tf_static"/>

    <let name="has_rviz" value="$(eval &quot;__import__('runpy').run_path(r'''$(var share)/launch/decisions.py''')['decide']('has_rviz')&quot;)"/>
    <let name="show" value="$(and $(var rviz) $(var has_rviz))"/>
    <log message="rviz2 is not installed, so nothing is drawn." if="$(and $(var rviz) $(not $(var has_rviz)))"/>
    <group if="$(var show)">
      <node pkg="robot_state_publisher" exec="robot_state_publisher" exec_name="robot_state_publisher" name="robot_state_publisher" launch-prefix="$(var optional)">
        <param name="robot_description" value="$(eval &quot;open(r'''$(var share)/config/demo/head.urdf''').read()&quot;)" type="str"/>
        <param name="publish_frequency" value="50.0"/>
      </node>
      <node pkg="rviz2" exec="rviz2" exec_name="rviz2" name="rviz" launch-prefix="$(var optional)"
            args="--display-config $(var share)/config/hearing.rviz --fixed-frame base_link"/>
    </group>

    <node pkg="binaural_localization" exec="head_simulator" exec_name="head_simulator" name="head_simulator" output="screen" launch-prefix="$(var essential)">
      <param name="scene" value="$(var scene)" type="str"/>
    </node>

    <node pkg="binaural_localization" exec="localizer" exec_name="localizer" name="localizer" output="screen" launch-prefix="$(var essential)">
      <param name="model" value="$(var model)" type="str"/>
      <param name="neck_joint" value="neck_yaw"/>
    </node>

    <node pkg="binaural_localization" exec="head_turner" exec_name="head_turner" name="head_turner" output="screen" launch-prefix="$(var essential)" if="$(var turn_head)">
      <param name="neck_joint" value="neck_yaw"/>
      <param name="neck_min_deg" value="-120.0"/>
      <param name="neck_max_deg" value="120.0"/>
      <param name="command_topic" value="neck_controller/joint_trajectory"/>
    </node>
  </group>
</launch>
