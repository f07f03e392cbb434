"""Lines over bytes: encodings, streams, splices and diffs. No I/O."""
