"""From what a camera gives to skeletons that can be believed."""
