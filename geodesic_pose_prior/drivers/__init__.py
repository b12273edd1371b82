"""What drivers put on the wire. Messages are read by field name, so rclpy's and a bag's both do."""
