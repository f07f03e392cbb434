"""The read tool: a page of rows, an outline, or one definition."""
