"""The base of every record, and the digest that names one."""

from hashlib import blake2b
from typing import dataclass_transform

import msgspec


@dataclass_transform(frozen_default=True, field_specifiers=(msgspec.field,))
class Frozen(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """An immutable record. Defaults stay out of its JSON, so a new field changes no digest."""


def digest_bytes(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


def digest(*values: object) -> str:
    return digest_bytes(msgspec.json.encode(values))
