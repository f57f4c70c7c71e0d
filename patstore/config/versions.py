"""How stored work is known to be out of date: it carries a signature of its method's version and its inputs."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

# Raise a number when the same inputs would give another result. The work is then done again when next needed.
VERSIONS = {
    "formulas": 1,  # This and the next are only recorded, for citing.
    "compare": 1,
    "ingest": 2,
    "group": 2,
    "build": 1,
    "discover": 3,
    "report": 4,
    # Models record these, and those of another version are refused. Prefer adding a new set.
    "paper features": 1,
    "family features": 1,
    "piece features": 1,
}


def signature(work: str, *inputs: Any) -> str:
    """The inputs are a file's bytes, or settings and plain values."""
    data = (
        inputs[0]
        if isinstance(inputs[0], bytes)
        else json.dumps(inputs, sort_keys=True, default=asdict).encode()
    )
    return f"{VERSIONS[work]}-{hashlib.sha256(data).hexdigest()[:16]}"


def under_present_version(work: str, stored: str) -> str:
    """What a stored signature's inputs would give now."""
    return stored and f"{VERSIONS[work]}-{stored.partition('-')[2]}"
