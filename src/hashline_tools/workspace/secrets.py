"""Files that hold credentials, by their names."""

import os
import re

_SECRET = r"\.env(?:\..*)?|id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]*)?|.*\.(?:pem|key|p12|pfx|ppk|jks|keystore)"
_EXAMPLE = r"\.env\.(?:.*\.)?(?:example|sample|template|tmpl|tpl|dist)(?:\..*)?"


def is_secret(path: str) -> bool:
    """`.env` and `.env.*` but for examples and templates, and private keys."""
    name = os.path.basename(path).lower()
    return bool(re.fullmatch(_SECRET, name, re.DOTALL)) and not re.fullmatch(_EXAMPLE, name, re.DOTALL)
