"""Outlines, syntax checks and structural search. Each parser is imported on first use.

A source is UTF-8 with LF endings and no BOM. Offsets count bytes, and lines count from 0.
"""
