"""Files as one call sees them: the host seam, open files and the transaction."""
