"""Tokens and turns beside old-string editing, on the changes between releases: `python -m benchmarks.tokens`.

Needs `pip` and `npm`. Releases are cached in benchmarks/.cache/.
"""
