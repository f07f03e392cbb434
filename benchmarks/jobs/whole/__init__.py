"""Whole jobs, as in `plays`. Each also names its PACKAGE, and the `check` that the package must pass afterwards."""

from . import arguments, extract, rename, split

WHOLE_JOBS = (rename, arguments, split, extract)
