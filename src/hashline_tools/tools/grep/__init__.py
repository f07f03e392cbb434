"""The grep tool, and the searches that `replace_hits` acts on."""
