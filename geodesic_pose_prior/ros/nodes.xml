<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <!-- A killed process's port holds up its successor until it is found dead, by default after 1 s. -->
      <healthy_check_timeout_ms>300</healthy_check_timeout_ms>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="nodes" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>shared_memory</transport_id>
      </userTransports>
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
