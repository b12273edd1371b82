// Prints where the operator is, and whether the robot should stop. It needs nothing of this package.
#include <nav_msgs/msg/odometry.hpp>
#include <rclcpp/rclcpp.hpp>
#include <std_msgs/msg/bool.hpp>

int main(int argc, char ** argv)
{
  rclcpp::init(argc, argv);
  auto node = rclcpp::Node::make_shared("print_operator");
  auto position = node->create_subscription<nav_msgs::msg::Odometry>(
    "operator/position", 1, [&](const nav_msgs::msg::Odometry & person) {
      const auto & place = person.pose.pose.position;
      RCLCPP_INFO(node->get_logger(), "at (%.2f, %.2f), walking at %.2f m/s",
        place.x, place.y, person.twist.twist.linear.x);
    });
  auto stop = node->create_subscription<std_msgs::msg::Bool>(
    "stop_requested", 1, [&](const std_msgs::msg::Bool & requested) {
      RCLCPP_WARN_EXPRESSION(node->get_logger(), requested.data, "stop");
    });
  rclcpp::spin(node);
  return rclcpp::shutdown() ? 0 : 1;
}
