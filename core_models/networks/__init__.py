"""Image networks that more than one method uses."""
