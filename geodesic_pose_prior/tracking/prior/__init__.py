"""The prior: how it is fitted, and the form in which the filter reads it."""
