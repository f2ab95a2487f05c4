"""Tools for building, checking and demonstrating the plugin."""
