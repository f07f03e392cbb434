"""What a session knows of a file: anchors, line identity and freshness. No I/O."""
