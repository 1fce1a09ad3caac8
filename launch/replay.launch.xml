<?xml version="1.0"?>
<!-- Everything runs under /replay, clock and TF included, and no head_turner is started. -->
<launch>
  <arg name="bag" description="A ROS 2 bag. For a WAV or a ROS 1 bag, use binaural replay."/>
  <arg name="model" description="The head: kemar, a model file, pair:METRES or sphere:METRES."/>
  <arg name="audio_topic" default="/audio"
       description="The audio in the bag. Its AudioInfo, if it needs one, is on audio_info beside it."/>
  <arg name="joint_states_topic" default="/joint_states" description="The neck's position in the bag."/>
  <arg name="odom_topic" default="/odom" description="The base's pose in the bag."/>
  <arg name="mute_topic" default="/sound/mute" description="In the bag: true while the robot spoke."/>
  <arg name="rate" default="1.0" description="Times real time."/>
  <arg name="loop" default="false" description="Start again at the end."/>
  <arg name="delay" default="3.0" description="Seconds before playing, for the localizer to start."/>
  <arg name="robot" default="" description="The name of a profile in config/robots, such as tiago."/>
  <arg name="params_file" default="$(find-pkg-share binaural_localization)/config/hearing.yaml"
       description="Parameters for the localizer. They override the robot's profile."/>
  <arg name="rviz" default="true" description="Start rviz2, if it is installed."/>
  <arg name="rviz_frame" default="" description="rviz's fixed frame. Empty: the localizer's frame_id."/>

  <group>
    <!-- Nothing outlives the launch, which ends with any essential node. See tether.py. -->
    <let name="tether" value="python3 -I -S &quot;$(find-pkg-share binaural_localization)/launch/tether.py&quot; $(eval &quot;__import__('os').getpid()&quot;)"/>
    <let name="essential" value="$(var tether) essential $(var launch-prefix '')"/>
    <let name="optional" value="$(var tether) optional $(var launch-prefix '')"/>

    <let name="share" value="$(find-pkg-share binaural_localization)"/>
    <group>
      <!-- An argument is tested by looking it up as part of a name, so that its text is never run. -->
      <let name="given:" value="false"/>
      <let name="profile" value="$(var params_file)"/>
      <let name="profile" value="$(var share)/config/robots/$(var robot).yaml" if="$(var given:$(var robot) true)"/>
      <set_remap from="/clock" to="/replay/clock"/>
      <set_remap from="/tf" to="/replay/tf"/>
      <set_remap from="/tf_static" to="/replay/tf_static"/>

      <let name="has_rviz" value="$(eval &quot;__import__('runpy').run_path(r'''$(var share)/launch/decisions.py''')['decide']('has_rviz')&quot;)"/>
      <let name="show" value="$(and $(var rviz) $(var has_rviz))"/>
      <log message="rviz2 is not installed, so nothing is drawn." if="$(and $(var rviz) $(not $(var has_rviz)))"/>
      <set_env name="BINAURAL_FRAME" value="$(var rviz_frame)"/>
      <set_env name="BINAURAL_PROFILE" value="$(var profile)"/>
      <set_env name="BINAURAL_PARAMS" value="$(var params_file)"/>
      <let name="frame" value="$(eval &quot;__import__('runpy').run_path(r'''$(var share)/launch/decisions.py''')['decide']('fixed_frame')&quot;)" if="$(var show)"/>
      <node pkg="rviz2" exec="rviz2" exec_name="rviz2" name="rviz" launch-prefix="$(var optional)" namespace="/replay" if="$(var show)"
            args="--display-config $(var share)/config/hearing.rviz --fixed-frame $(var frame)">
        <param name="use_sim_time" value="true"/>
      </node>

      <node pkg="binaural_localization" exec="localizer" exec_name="localizer" name="localizer" namespace="/replay" output="screen" launch-prefix="$(var essential)">
        <param from="$(var profile)" allow_substs="true"/>
        <param from="$(var params_file)" allow_substs="true"/>
        <param name="model" value="$(var model)" type="str"/>
        <param name="use_sim_time" value="true"/>
      </node>
    </group>

    <group>
      <!-- Through the environment, so that an argument's text is never run. -->
      <set_env name="BINAURAL_AUDIO" value="$(var audio_topic)"/>
      <set_env name="BINAURAL_JOINTS" value="$(var joint_states_topic)"/>
      <set_env name="BINAURAL_ODOM" value="$(var odom_topic)"/>
      <set_env name="BINAURAL_MUTE" value="$(var mute_topic)"/>
      <set_env name="BINAURAL_DELAY" value="$(var delay)"/>
      <let name="wait" value="$(eval &quot;__import__('runpy').run_path(r'''$(var share)/launch/decisions.py''')['decide']('player_delay')&quot;)"/>
      <let name="audio" value="$(eval &quot;'/' + __import__('os').environ['BINAURAL_AUDIO'].lstrip('/')&quot;)"/>
      <let name="joints" value="$(eval &quot;'/' + __import__('os').environ['BINAURAL_JOINTS'].lstrip('/')&quot;)"/>
      <let name="odom" value="$(eval &quot;'/' + __import__('os').environ['BINAURAL_ODOM'].lstrip('/')&quot;)"/>
      <let name="mute" value="$(eval &quot;'/' + __import__('os').environ['BINAURAL_MUTE'].lstrip('/')&quot;)"/>
      <let name="info" value="$(eval &quot;('/' + __import__('os').environ['BINAURAL_AUDIO'].lstrip('/')).rpartition('/')[0] + '/audio_info'&quot;)"/>
      <!-- An empty argument would be an error, so without the loop one option is given twice. -->
      <let name="repeat" value="--disable-keyboard-controls"/>
      <let name="repeat" value="--loop" if="$(var loop)"/>

      <executable name="player" launch-prefix="$(var optional)" output="screen"
                  cmd="ros2 bag play $(var bag) --clock 200 --rate $(var rate) --delay $(var wait)
                       --disable-keyboard-controls $(var repeat)
                       --topics $(var audio) $(var info) $(var joints) $(var odom) $(var mute)
                       --remap __ns:=/replay /clock:=/replay/clock
                         $(var audio):=/replay/audio $(var info):=/replay/audio_info
                         $(var joints):=/replay/joint_states $(var odom):=/replay/odom
                         $(var mute):=/replay/sound/mute"/>
    </group>
  </group>
</launch>
