"""Code for one language or format, reached only through its record in `languages`."""
