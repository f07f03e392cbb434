"""Seeded editing tasks on real packages, done by a real model with our tools and with an old-string editor.

Needs an OpenAI-compatible endpoint, `pip` and `npm`. Releases are cached in benchmarks/.cache/.
"""
