"""Learn a rule from example values."""
