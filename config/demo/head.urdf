<?xml version="1.0"?>
<!-- The simulated robot, for rviz. The yaw's limits are those of config/scenes/demo.yaml. -->
<robot name="demo_head">
  <material name="body"><color rgba="0.45 0.47 0.5 1"/></material>
  <material name="skin"><color rgba="0.12 0.47 0.82 1"/></material>
  <material name="white"><color rgba="0.95 0.95 0.95 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.06"/>
      <geometry><box size="0.16 0.34 0.12"/></geometry>
      <material name="body"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.16"/>
      <geometry><cylinder radius="0.035" length="0.1"/></geometry>
      <material name="body"/>
    </visual>
  </link>

  <joint name="neck_yaw" type="revolute">
    <parent link="base_link"/>
    <child link="neck_link"/>
    <origin xyz="0 0 0.28"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.0944" upper="2.0944" velocity="2.0944" effort="1"/>
  </joint>

  <link name="neck_link"/>

  <joint name="neck_tilt" type="revolute">
    <parent link="neck_link"/>
    <child link="head_link"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-1.5708" upper="1.5708" velocity="2.0944" effort="1"/>
  </joint>

  <link name="head_link">
    <visual>
      <geometry><sphere radius="0.09"/></geometry>
      <material name="skin"/>
    </visual>
    <visual name="ears">
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.025" length="0.21"/></geometry>
      <material name="white"/>
    </visual>
    <visual name="nose">
      <origin xyz="0.1 0 0"/>
      <geometry><box size="0.06 0.025 0.025"/></geometry>
      <material name="white"/>
    </visual>
  </link>
</robot>
