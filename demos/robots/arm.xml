<mujoco model="arm">
  <compiler angle="radian"/>
  <option integrator="implicitfast"/>
  <asset>
    <material name="shell" rgba="1 0.6 0.1 1" shininess="0.8"/>
    <material name="joint" rgba="0.2 0.23 0.28 1"/>
    <material name="steel" rgba="0.78 0.8 0.84 1" metallic="1" roughness="0.3"/>
  </asset>
  <default>
    <joint armature="0.05" damping="1" axis="0 1 0"/>
    <position kp="600" dampratio="1" inheritrange="1"/>
    <default class="arm">
      <geom type="capsule" material="shell" conaffinity="0"/>
      <default class="hub"><geom type="cylinder" material="joint" zaxis="0 1 0"/></default>
      <default class="finger"><geom type="box" material="steel" size="0.014 0.006 0.045" pos="0 0 0.045" friction="1.5"/></default>
    </default>
    <default class="block"><geom type="box" size="0.03 0.03 0.03" density="400"/></default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body name="base" childclass="arm">
      <geom type="cylinder" material="joint" size="0.13 0.025" pos="0 0 0.025"/>
      <body name="turret" pos="0 0 0.05" gravcomp="1">
        <joint name="waist" axis="0 0 1" range="-3 3"/>
        <geom type="cylinder" size="0.085 0.06" pos="0 0 0.06"/>
        <body name="upper arm" pos="0 0 0.17" gravcomp="1">
          <joint name="shoulder" range="-1.5 1.5"/>
          <geom class="hub" size="0.07 0.08"/>
          <geom size="0.05" fromto="0 0 0 0 0 0.38"/>
          <body name="forearm" pos="0 0 0.38" gravcomp="1">
            <joint name="elbow" range="-2.4 2.4"/>
            <geom class="hub" size="0.058 0.065"/>
            <geom size="0.038" fromto="0 0 0 0 0 0.32"/>
            <body name="hand" pos="0 0 0.32" gravcomp="1">
              <joint name="wrist" range="-2 2"/>
              <geom class="hub" size="0.043 0.05"/>
              <geom type="box" size="0.022 0.062 0.016" pos="0 0 0.055"/>
              <body name="left finger" pos="0 0.008 0.07">
                <joint name="grip" type="slide" range="0 0.045"/>
                <geom class="finger"/>
              </body>
              <body name="right finger" pos="0 -0.008 0.07">
                <joint name="other grip" type="slide" axis="0 -1 0"/>
                <geom class="finger"/>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
    <body name="blue block" pos="0.46 0 0.03"><freejoint/><geom class="block" rgba="0.15 0.45 0.9 1"/></body>
    <body name="red block" pos="0.46 0 0.091" euler="0 0 0.3"><freejoint/><geom class="block" rgba="0.9 0.25 0.25 1"/></body>
    <body name="green block" pos="0.36 -0.2 0.03" euler="0 0 0.8"><freejoint/><geom class="block" rgba="0.2 0.7 0.45 1"/></body>
  </worldbody>
  <equality><joint joint1="grip" joint2="other grip"/></equality>
  <actuator>
    <position joint="waist"/>
    <position joint="shoulder"/>
    <position joint="elbow"/>
    <position joint="wrist"/>
    <position joint="grip"/>
  </actuator>
  <keyframe>
    <key ctrl="0 0.38 1.55 1.21 0.04"
         qpos="0 0.38 1.55 1.21 0.04 0.04  0.46 0 0.03 1 0 0 0  0.46 0 0.091 0.989 0 0 0.149  0.36 -0.2 0.03 0.921 0 0 0.389"/>
  </keyframe>
</mujoco>
