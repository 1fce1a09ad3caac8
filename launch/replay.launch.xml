<?xml version="1.0"?>
<!-- Everything runs under /replay, clock and TF included, and no head_turner is started. -->
<launch>
  <!-- A group, so that these defaults do not reach the rest of a file that includes this one. -->
  <group>
    <arg name="bag" description="A ROS 2 bag. For a WAV or a ROS 1 bag, use binaural replay."/>
    <arg name="model" description="The microphones: kemar, a model file, array:NAME, array:FILE.yaml, pair:METRES or sphere:METRES."/>
    <arg name="audio_topic" default="/audio"
         description="The audio in the bag. Its AudioInfo, if it needs one, is on audio_info beside it."/>
    <arg name="joint_states_topic" default="/joint_states" description="The neck's position in the bag."/>
    <arg name="odom_topic" default="/odom" description="The base's pose in the bag."/>
    <arg name="mute_topic" default="/sound/mute" description="In the bag: true while the robot spoke."/>
    <arg name="speaking_topic" default="/sound/speaking"
         description="In the bag: true while the robot spoke and went on listening."/>
    <arg name="rate" default="1.0" description="Times real time."/>
    <arg name="loop" default="false" description="Start again at the end."/>
    <arg name="delay" default="3.0" description="Seconds before playing, for the localizer to start."/>
    <arg name="robot" default="" description="The name of a profile in config/robots, such as tiago."/>
    <arg name="params_file" default="$(find-pkg-share binaural_localization)/config/hearing.yaml"
         description="Parameters for the localizer. They override the robot's profile."/>
    <arg name="rviz" default="true" description="Start rviz2, if it is installed."/>
    <arg name="rviz_frame" default="" description="rviz's fixed frame. Empty: the localizer's frame_id."/>

    <!-- The function of this name in binaural_localization/nodes/launching/plans.py. -->
    <let name="plan" value="replay"/>
    <include file="$(find-pkg-share binaural_localization)/launch/description.py"/>
  </group>
</launch>
