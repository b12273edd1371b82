"""Several cameras, and what it takes to bring the nodes down."""
