<?xml version="1.0"?>
<!-- Self-calibration. This moves the robot's neck. See docs/robot.md. -->
<launch>
  <arg name="output" description="The model to write (.npz). The recordings go in a folder beside it."/>
  <arg name="robot" default=""
       description="The name of a profile in config/robots. Without one, describe the neck in params_file."/>
  <arg name="params_file" default="$(find-pkg-share binaural_localization)/config/hearing.yaml"
       description="The same file as for hearing.launch.xml. It overrides the robot's profile."/>
  <arg name="rear" default="false" description="Sweep a second time, with the source behind the robot."/>
  <arg name="device" default=""
       description="Part of the input's name, or its index. Empty: as in params_file, or else the system's default."/>
  <arg name="capture" default="true"
       description="Start audio_capture. false if another driver publishes audio_topic."/>
  <arg name="audio_topic" default="audio"
       description="The audio. Its AudioInfo, if it needs one, is on audio_info beside it."/>
  <arg name="joint_states_topic" default="joint_states" description="The neck's position."/>
  <arg name="namespace" default="" description="For the nodes and all relative topics."/>

  <group>
    <!-- Nothing outlives the launch, which ends with any essential node. See tether.py. -->
    <let name="tether" value="python3 -I -S &quot;$(find-pkg-share binaural_localization)/launch/tether.py&quot; $(eval &quot;__import__('os').getpid()&quot;)"/>
    <let name="essential" value="$(var tether) essential $(var launch-prefix '')"/>

    <let name="share" value="$(find-pkg-share binaural_localization)"/>
    <!-- An argument is tested by looking it up as part of a name, so that its text is never run. -->
    <let name="given:" value="false"/>
    <let name="has_device" value="$(var given:$(var device) true)"/>
    <let name="profile" value="$(var params_file)"/>
    <let name="profile" value="$(var share)/config/robots/$(var robot).yaml" if="$(var given:$(var robot) true)"/>

    <set_env name="BINAURAL_NAMESPACE" value="$(var namespace)"/>
    <set_env name="BINAURAL_PUSHED" value="$(var ros_namespace '')"/>
    <push-ros-namespace namespace="$(eval &quot;__import__('runpy').run_path(r'''$(var share)/launch/decisions.py''')['decide']('namespace_to_push')&quot;)"/>
    <set_remap from="audio" to="$(var audio_topic)"/>
    <set_remap from="joint_states" to="$(var joint_states_topic)"/>

    <!-- Written twice, so that a device that was not given does not override the user's file. -->
    <group if="$(var capture)">
      <node pkg="binaural_localization" exec="audio_capture" exec_name="audio_capture" name="audio_capture" output="screen" launch-prefix="$(var essential)" if="$(var has_device)">
        <param from="$(var profile)" allow_substs="true"/>
        <param from="$(var params_file)" allow_substs="true"/>
        <param name="device" value="$(var device)" type="str"/>
      </node>
      <node pkg="binaural_localization" exec="audio_capture" exec_name="audio_capture" name="audio_capture" output="screen" launch-prefix="$(var essential)" unless="$(var has_device)">
        <param from="$(var profile)" allow_substs="true"/>
        <param from="$(var params_file)" allow_substs="true"/>
      </node>
    </group>

    <set_parameter name="rear" value="true" if="$(var rear)"/>
    <node pkg="binaural_localization" exec="calibrator" exec_name="calibrator" name="calibrator" output="screen" launch-prefix="$(var essential)">
      <param from="$(var profile)" allow_substs="true"/>
      <param from="$(var params_file)" allow_substs="true"/>
      <param name="output" value="$(var output)" type="str"/>
    </node>
  </group>
</launch>
