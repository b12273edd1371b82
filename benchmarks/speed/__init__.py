"""The time of each feature, through Python, the command line and topics."""
