<?xml version="1.0"?>
<!-- Self-calibration. This moves the robot's neck. See docs/robot.md. -->
<launch>
  <!-- A group, so that these defaults do not reach the rest of a file that includes this one. -->
  <group>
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
    <arg name="use_sim_time" default=""
         description="true to run on /clock, as under a simulator. Empty: as in params_file."/>

    <!-- The function of this name in binaural_localization/nodes/launching/plans.py. -->
    <let name="plan" value="calibrate"/>
    <include file="$(find-pkg-share binaural_localization)/launch/description.py"/>
  </group>
</launch>
