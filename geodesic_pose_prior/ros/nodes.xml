<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="nodes" is_default_profile="true">
    <rtps>
      <!-- A new process can miss our one greeting, and then waits for an announcement, by default 3 s. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>300000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
      <!-- Fast DDS 3 asks a new process to describe each unknown type. If that process ends before it
           answers, the asker never connects to that type again. ROS needs no such descriptions. -->
      <propertiesPolicy>
        <properties>
          <property>
            <name>fastdds.type_propagation</name>
            <value>disabled</value>
          </property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
</profiles>
