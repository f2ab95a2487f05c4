"""From bytes to tables and arrays: the file formats of laboratories, surveys and instruments."""
