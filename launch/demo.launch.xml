<?xml version="1.0"?>
<!-- A simulated head turns to talkers. Its topics, TF included, are in a namespace of their own. -->
<launch>
  <!-- A group, so that these defaults do not reach the rest of a file that includes this one. -->
  <group>
    <arg name="scene" default="demo" description="A scene's YAML file, or the name of a shipped one."/>
    <arg name="model" default="" description="The localizer's model. Empty: the scene's array, or else kemar."/>
    <arg name="turn_head" default="true" description="Start head_turner on the simulated neck."/>
    <arg name="follow" default="" description="speech turns only to voices, sound to anything. Empty: speech."/>
    <arg name="rviz" default="true" description="Start rviz2, and robot_state_publisher for it, if rviz2 is installed."/>

    <!-- The function of this name in binaural_localization/nodes/launching/plans.py. -->
    <let name="plan" value="demo"/>
    <include file="$(find-pkg-share binaural_localization)/launch/description.py"/>
  </group>
</launch>
