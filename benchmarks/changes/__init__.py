"""The changes between releases of real packages, as edits and as outside changes: `python -m benchmarks.changes`.

Needs `pip` and `npm`. Releases are cached in benchmarks/.cache/.
"""
