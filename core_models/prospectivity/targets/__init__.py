"""From a map of scores to places that a crew can walk."""
