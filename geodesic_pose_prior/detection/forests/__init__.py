"""Two regression forests and the stages after them: the published way to find a body."""
