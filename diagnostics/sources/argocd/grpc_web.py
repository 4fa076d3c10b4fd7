"""The framing of gRPC-Web, for the one call whose REST route does not work. No response message is decoded."""

from collections.abc import Iterable, Mapping
from urllib.parse import unquote

CONTENT_TYPE = "application/grpc-web+proto"
UNIMPLEMENTED = 12
_TRAILERS = 0x80
_FRAME_HEAD = 5


def message(fields: Iterable[tuple[int, str | bytes]]) -> bytes:
    """A protobuf message of strings and nested messages, each with its field number."""
    values = ((number, value.encode() if isinstance(value, str) else value) for number, value in fields)
    return b"".join(_varint(number << 3 | 2) + _varint(len(value)) + value for number, value in values)


def framed(body: bytes) -> bytes:
    return b"\0" + len(body).to_bytes(4, "big") + body


def status_of(headers: Mapping[str, str], body: bytes) -> tuple[int, str] | None:
    """The code and the message. They are in the headers if nothing else was sent, and otherwise in the last frame."""
    fields, at = dict(headers), 0
    while at + _FRAME_HEAD <= len(body):
        end = at + _FRAME_HEAD + int.from_bytes(body[at + 1 : at + _FRAME_HEAD], "big")
        if body[at] == _TRAILERS:
            lines = (line.partition(":") for line in body[at + _FRAME_HEAD : end].decode("latin-1").split("\r\n"))
            fields |= {name.lower(): value.strip() for name, _, value in lines}
        at = end
    code = fields.get("grpc-status", "")
    return (int(code), unquote(fields.get("grpc-message", ""))) if code.isdecimal() and len(code) < 3 else None


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
