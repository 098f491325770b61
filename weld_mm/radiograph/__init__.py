"""From an image file to a network's tiles, and from its calls back to the film. No torch."""
