"""Items, and the files that bring data in."""
