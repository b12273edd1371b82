"""Two small convolutional networks: one finds torsos in a view, and one joints in a crop."""
