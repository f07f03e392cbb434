"""What the disk needs on Windows alone. No other system imports it."""
