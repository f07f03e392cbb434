"""`hashline install` and `hashline uninstall`."""
