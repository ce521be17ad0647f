"""Reads an agent program's own settings."""

import json
import re
from pathlib import Path
from typing import Any

from gddc.host.files import read_if_there
from gddc.model.errors import GddcError
from gddc.model.text import decode

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def read_json(path: Path) -> dict[str, Any]:
    """These programs allow comments in their JSON."""
    text = decode(read_if_there(path) or b"{}", "replace")
    try:
        values = json.loads(_STRING_OR_COMMENT.sub(lambda found: found[1] or "", text))
    except ValueError as error:
        raise GddcError(f"{path} is not valid JSON: {error}. Mend it.") from None
    return values if isinstance(values, dict) else {}
