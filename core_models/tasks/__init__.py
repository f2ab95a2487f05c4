"""One module an algorithm. Each `run` reads files, calls a method and writes files."""
