<?xml version="1.0"?>
<!-- Hearing on a robot. Nothing moves without turn_head:=true. -->
<launch>
  <!-- A group, so that these defaults do not reach the rest of a file that includes this one. -->
  <group>
    <arg name="model" default=""
         description="The microphones: kemar, a model file, array:NAME, array:FILE.yaml, pair:METRES or sphere:METRES. Needed here or in params_file."/>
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
    <arg name="follow" default=""
         description="With turn_head: speech turns only to voices, sound to anything. Empty: as in params_file, or else speech."/>
    <arg name="tilt_limits_deg" default=""
         description="With turn_head: tilt to talkers too, between these positions of tilt_joint, such as -30,40. Empty: as in params_file, or else no tilting."/>
    <arg name="speech_model" default=""
         description="What tells speech from other sounds: auto, none, or Silero VAD's ONNX file. Empty: as in params_file, or else auto."/>
    <arg name="hri" default=""
         description="true publishes ROS4HRI voices, which needs hri_msgs. Empty: as in params_file, or else false."/>
    <arg name="robot" default="" description="The name of a profile in config/robots, such as tiago."/>
    <arg name="params_file" default="$(find-pkg-share binaural_localization)/config/hearing.yaml"
         description="Parameters for all the nodes. They override the robot's profile."/>
    <arg name="record" default=""
         description="A new folder in which to record a bag of the localizer's inputs and results."/>
    <arg name="rviz" default="false" description="Start rviz2."/>
    <arg name="rviz_frame" default="" description="rviz's fixed frame. Empty: the localizer's frame_id."/>
    <arg name="namespace" default="" description="For the nodes and all relative topics."/>
    <arg name="use_sim_time" default=""
         description="true to run on /clock, as under a simulator. Empty: as in params_file."/>

    <!-- The function of this name in binaural_localization/nodes/launching/plans.py. -->
    <let name="plan" value="hearing"/>
    <include file="$(find-pkg-share binaural_localization)/launch/description.py"/>
  </group>
</launch>
