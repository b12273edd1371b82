<?xml version="1.0" encoding="UTF-8"?>
<!-- For the process that publishes depth. Fast DDS's own 512 KiB segment is smaller than one image. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
      <!-- The rest is as in nodes.xml. -->
      <healthy_check_timeout_ms>300</healthy_check_timeout_ms>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>300000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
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
