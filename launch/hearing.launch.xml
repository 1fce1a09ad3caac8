<?xml version="1.0"?>
<launch>
  <arg name="model" default=""
       description="The head: kemar, a model file, pair:METRES or sphere:METRES. Needed here or in params_file."/>
  <arg name="device" default=""
       description="Part of the input's name, or its index. Empty: as in params_file, or else the system's default."/>
  <arg name="capture" default="true"
       description="Start audio_capture. false if another driver publishes audio_topic."/>
  <arg name="audio_topic" default="audio"
       description="The audio. Its AudioInfo, if it needs one, is on audio_info beside it."/>
  <arg name="joint_states_topic" default="joint_states" description="The neck's position."/>
  <arg name="odom_topic" default="odom" description="The base's pose, if it turns."/>
  <arg name="turn_head" default="false"
       description="Start head_turner, which moves the robot. Needs robot, or the neck in params_file."/>
  <arg name="robot" default="" description="The name of a profile in config/robots, such as tiago."/>
  <arg name="params_file" default="$(find-pkg-share binaural_localization)/config/hearing.yaml"
       description="Parameters for all the nodes. They override the robot's profile."/>
  <arg name="record" default=""
       description="A new folder in which to record a bag of the localizer's inputs and results."/>
  <arg name="rviz" default="false" description="Start rviz2."/>
  <arg name="rviz_frame" default="" description="rviz's fixed frame. Empty: the localizer's frame_id."/>
  <arg name="namespace" default="" description="For the nodes and all relative topics."/>

  <group>
    <!-- Nothing outlives the launch, which ends with any essential node. See tether.py. -->
    <let name="tether" value="python3 -I -S &quot;$(find-pkg-share binaural_localization)/launch/tether.py&quot; $(eval &quot;__import__('os').getpid()&quot;)"/>
    <let name="essential" value="$(var tether) essential $(var launch-prefix '')"/>
    <let name="optional" value="$(var tether) optional $(var launch-prefix '')"/>

    <let name="share" value="$(find-pkg-share binaural_localization)"/>
    <!-- An argument is tested by looking it up as part of a name, so that its text is never run. -->
    <let name="given:" value="false"/>
    <let name="has_model" value="$(var given:$(var model) true)"/>
    <let name="has_device" value="$(var given:$(var device) true)"/>
    <let name="on:" value="false"/>
    <let name="on:false" value="false"/>
    <let name="on:False" value="false"/>
    <let name="on:FALSE" value="false"/>
    <let name="recording" value="$(var on:$(var record) true)"/>
    <let name="profile" value="$(var params_file)"/>
    <let name="profile" value="$(var share)/config/robots/$(var robot).yaml" if="$(var given:$(var robot) true)"/>

    <set_env name="BINAURAL_NAMESPACE" value="$(var namespace)"/>
    <set_env name="BINAURAL_PUSHED" value="$(var ros_namespace '')"/>
    <push-ros-namespace namespace="$(eval &quot;__import__('runpy').run_path(r'''$(var share)/launch/decisions.py''')['decide']('namespace_to_push')&quot;)"/>
    <set_remap from="audio" to="$(var audio_topic)"/>
    <set_remap from="joint_states" to="$(var joint_states_topic)"/>
    <set_remap from="odom" to="$(var odom_topic)"/>

    <set_env name="BINAURAL_FRAME" value="$(var rviz_frame)"/>
    <set_env name="BINAURAL_PROFILE" value="$(var profile)"/>
    <set_env name="BINAURAL_PARAMS" value="$(var params_file)"/>
    <let name="frame" value="$(eval &quot;__import__('runpy').run_path(r'''$(var share)/launch/decisions.py''')['decide']('fixed_frame')&quot;)" if="$(var rviz)"/>
    <!-- First, so that nothing has started if rviz2 is not installed. -->
    <node pkg="rviz2" exec="rviz2" exec_name="rviz2" name="rviz" launch-prefix="$(var optional)" if="$(var rviz)"
          args="--display-config $(var share)/config/hearing.rviz --fixed-frame $(var frame)"/>

    <!-- A <param> cannot be conditional, and an argument that was not given must not override the
         user's file: so two nodes are written twice. With allow_substs a missing file is an error;
         without, only a warning. -->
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

    <node pkg="binaural_localization" exec="localizer" exec_name="localizer" name="localizer" output="screen" launch-prefix="$(var essential)" if="$(var has_model)">
      <param from="$(var profile)" allow_substs="true"/>
      <param from="$(var params_file)" allow_substs="true"/>
      <param name="model" value="$(var model)" type="str"/>
    </node>
    <node pkg="binaural_localization" exec="localizer" exec_name="localizer" name="localizer" output="screen" launch-prefix="$(var essential)" unless="$(var has_model)">
      <param from="$(var profile)" allow_substs="true"/>
      <param from="$(var params_file)" allow_substs="true"/>
    </node>

    <node pkg="binaural_localization" exec="head_turner" exec_name="head_turner" name="head_turner" output="screen" launch-prefix="$(var essential)" if="$(var turn_head)">
      <param from="$(var profile)" allow_substs="true"/>
      <param from="$(var params_file)" allow_substs="true"/>
    </node>

    <set_env name="BINAURAL_PUSHED" value="$(var ros_namespace '')"/>
    <set_env name="BINAURAL_AUDIO" value="$(var audio_topic)"/>
    <set_env name="BINAURAL_JOINTS" value="$(var joint_states_topic)"/>
    <set_env name="BINAURAL_ODOM" value="$(var odom_topic)"/>
    <let name="recorded" value="$(eval &quot;__import__('runpy').run_path(r'''$(var share)/launch/decisions.py''')['decide']('recorded_topics')&quot;)"/>
    <executable name="record" launch-prefix="$(var optional)" cmd="ros2 bag record --output $(var record) --regex $(var recorded)" output="screen" if="$(var recording)"/>
  </group>
</launch>
