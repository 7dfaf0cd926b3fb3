"""Converts between args and the JSON that README.md gives for them."""

from typing import Any

LARGEST_EXACT_INTEGER = 2**53 - 1


def to_json(value: Any) -> Any:
    if isinstance(value, list):
        return [to_json(element) for element in value]
    if isinstance(value, dict):
        return {"map": {key: to_json(element) for key, element in value.items()}}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, int) and abs(value) > LARGEST_EXACT_INTEGER:
        return {"int": str(value)}
    return value


def from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [from_json(element) for element in value]
    if not isinstance(value, dict):
        return value
    if "map" in value:
        return {key: from_json(element) for key, element in value["map"].items()}
    return bytes.fromhex(value["bytes"]) if "bytes" in value else int(value["int"])
