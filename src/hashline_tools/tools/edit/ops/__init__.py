"""One class an op. Importing a module registers its ops, in the order that the tool's description lists them."""

from importlib import import_module

for _module in "lines", "text", "hits", "carrying", "files", "alone":
    import_module(f".{_module}", __package__)
