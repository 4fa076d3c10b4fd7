"""The framing of the one gRPC-Web call."""

from urllib.parse import quote

from hypothesis import given
from hypothesis import strategies as st

from diagnostics.sources.argocd import grpc_web


def test_a_message_is_encoded_as_protobuf():
    assert grpc_web.message([(2, "testing")]) == bytes.fromhex("120774657374696e67")
    assert grpc_web.message([(1, b"x" * 300)])[:3] == bytes.fromhex("0aac02")


@given(st.lists(st.binary(max_size=40), max_size=3), st.integers(0, 16), st.text(max_size=60))
def test_the_status_is_found_in_the_last_frame_or_in_the_headers(messages, code, text):
    trailers = f"Grpc-Status: {code}\r\ngrpc-message: {quote(text)}\r\n".encode()
    body = b"".join(map(grpc_web.framed, messages)) + b"\x80" + grpc_web.framed(trailers)[1:]
    assert grpc_web.status_of({}, body) == (code, text)
    assert grpc_web.status_of({"grpc-status": str(code), "grpc-message": quote(text)}, b"") == (code, text)


@given(st.binary(max_size=200))
def test_a_body_without_trailers_has_no_status(body):
    assert grpc_web.status_of({}, body) is None
