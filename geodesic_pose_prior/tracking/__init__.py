"""The motion prior, one person's filter, and the association of people."""
