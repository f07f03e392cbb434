"""The edit tool: ops, lowered through a plan to one transaction."""
