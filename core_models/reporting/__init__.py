"""The HTML page, and the plots that several reports share."""
