"""One codec for each kind of topic."""
