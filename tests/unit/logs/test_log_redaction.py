"""Whole stretches of a log reach Slack. The examples are model-written."""

import base64
import json
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnostics.model.doc import Doc
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.pod_logs import kept_of_log

SHORT = "hunter2"
BODY = textwrap.wrap(base64.b64encode(random.Random(1).randbytes(1210)).decode(), 64)
KEY = ["-----BEGIN RSA PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----"]
LOGGERS = {
    "bare": str,
    "text": "2026-01-01T10:00:00Z INFO [main] {}".format,
    "klog": "I0101 10:00:00.123456 1 main.go:7] {}".format,
    "json": lambda line: json.dumps({"level": "info", "msg": line}),
    "logfmt": lambda line: f"level=info msg={json.dumps(line)}",
}
IN_ANOTHER_FIELD = [
    '{"name":"DB_PASSWORD","value":"§"}',
    '{"level":"info","msg":"loaded","setting":"DB_PASSWORD","value":"§"}',
    '{"var":"DB_PASSWORD","got":"§"}',
    '{"msg":"using the database password","value":"§"}',
    '{"k":"api_token","v":"§"}',
    '{"name":"DB_PASSWORD","oldValue":"§","newValue":"§"}',
    '{"name":"DB_PASSWORD","data":"§"}',
    '{"msg":"bad password","error":"§"}',
    '{"msg":"password:\\n§"}',
    '["DB_PASSWORD","§"]',
    "[('DB_PASSWORD', '§')]",
    "| DB_PASSWORD | § |",
    "level=info name=DB_PASSWORD source=env value=§",
    "level=info value=§ name=DB_PASSWORD",
]
ON_A_LATER_LINE = [
    "password:\n§",
    "Error: bad password:\n  §",
    "DB_PASSWORD=\n§",
    "DB_PASSWORD\n§",
    "token =\n  §",
    '"password":\n  "§",',
    "password: |\n  §",
    "Your admin password is:\n\n§",
    "Use this password to log in:\n\n§",
    "run --password \\\n  § \\\n  --verbose",
    '  "name": "DB_PASSWORD",\n  "value": "§"',
    "- name: DB_PASSWORD\n  value: §",
    'password="first line\n§"',
    "connecting with DB_PASSWORD='a b\nand § too' as shop",
    'run --password "one\n§\nthree" --verbose',
    '"api_token": "one\nan \\" and §",',
    "ALTER USER shop PASSWORD 'one\n\nit's §';",
]
CLUES = [
    "Missing required password:\nDB_PASSWORD",
    "Missing variables:\nDB_PASSWORD\nAPI_URL\nPORT",
    "DB_PASSWORD=\nHOME=/root",
    "password:\nusername:",
    "Could not read the password:\n/run/secrets/db",
    "Enter password:\nAccess denied for user shop",
    "checking the token\ndone",
    '{"msg":"bad password","error":"ECONNREFUSED"}',
    '{"msg":"bad password","code":"28P01"}',
    '{"msg":"cannot check the password","error":"timeout"}',
    '{"msg":"bad password","error":"AuthenticationError"}',
    '{"msg":"cannot get a token","error":"throttled"}',
    '{"msg":"cannot get a token","error":"invalid_grant"}',
    '{"msg":"invalid token ttl","value":"5x"}',
    '{"required":["password","email"]}',
    '[{"name":"LOG_LEVEL","value":"debug1"},{"name":"DB_PASSWORD","valueFrom":{}}]',
    "name=LOG_LEVEL value=debug1 token_file=/run/a",
    "sha256 " + "0123456789abcdef" * 4,
]


@pytest.mark.parametrize("line", IN_ANOTHER_FIELD)
def test_a_secret_whose_name_is_in_another_field_is_hidden(line):
    assert SHORT not in str(Redactor().lines(["starting", line.replace("§", SHORT), "stopping"]))


@pytest.mark.parametrize("text", ON_A_LATER_LINE)
def test_a_short_value_on_a_later_line_is_hidden_whatever_the_logger(text):
    for name, logged in LOGGERS.items():
        lines = [
            logged(line) if line else "" for line in ["starting", *text.replace("§", SHORT).split("\n"), "it ends"]
        ]
        kept = Redactor().lines(lines)
        assert SHORT not in str(kept), name
        assert (kept[0], kept[-1]) == (lines[0], lines[-1])


def test_a_password_that_is_a_word_goes_only_where_it_stands():
    assert Redactor().lines(["password:", "admin", "GET /admin"]) == ["password:", "[hidden]", "GET /admin"]


@pytest.mark.parametrize("word", ["letmein", "Swordfish", "OpenSesame!"])
@pytest.mark.parametrize("line", ['{"msg":"bad password","error":"§"}', 'level=error msg="bad password" err=§'])
def test_a_password_that_is_a_word_is_hidden_in_the_error_field(line, word):
    assert Redactor().lines([line.replace("§", word)]) == [line.replace("§", "[hidden]")]


def test_a_quoted_password_is_hidden_past_an_escaped_line_break():
    (kept,) = Redactor().lines([json.dumps({"msg": f'password="one\n{SHORT}"', "user": "shop"})])
    assert SHORT not in kept and json.loads(kept)["user"] == "shop"


@pytest.mark.parametrize("first", ['password="never closed', "token='never closed", 'password="closed"'])
def test_a_quotation_that_no_line_closes_takes_no_other_line_along(first):
    rest = ["FATAL: can't reach db", 'database "shop" does not exist', "role 'shop' is unknown"]
    assert Redactor().lines([first, *rest])[1:] == rest


@pytest.mark.parametrize("text", CLUES)
def test_a_clue_is_kept(text):
    assert Redactor().lines(text.split("\n")) == text.split("\n")


@pytest.mark.parametrize("logged", [*LOGGERS.values(), "web-1 | {}".format])
def test_no_line_of_a_private_key_is_left_wherever_it_is_cut(logged):
    key, error = list(map(logged, KEY)), "FATAL: no route to db"
    for part in (*(key[cut:] for cut in range(len(key))), *(key[:cut] for cut in range(len(key)))):
        kept = Redactor().lines([*part, error])
        assert [line for line in BODY if line in str(kept)] == []
        assert kept[-1] == error


def test_a_key_in_one_line_that_was_cut_takes_no_other_line_along():
    kept = Redactor().lines([json.dumps({"key": "\n".join([KEY[0], *BODY * 3, KEY[-1]])}), "FATAL: no route to db"])
    assert BODY[0] not in kept[0]
    assert kept[1:] == ["FATAL: no route to db"]


def test_each_line_of_a_known_secret_is_hidden():
    lines = ["licence part one", "licence part two"]
    assert "licence" not in str(Redactor("\n".join(lines)).lines(list(map(LOGGERS["text"], lines))))


@pytest.mark.parametrize("text", [*ON_A_LATER_LINE, "secrets:\n  a: b\n  c: d\n  stripe: §"])
def test_a_name_just_outside_the_tail_still_hides_its_value(text):
    lines = [*["starting"] * 40, *text.replace("§", SHORT).split("\n"), "it ends"]
    entries = [Doc({"content": line, "timeStampStr": "2026-01-01T10:00:00Z"}) for line in lines]
    for tail in range(1, 6):
        kept = kept_of_log(entries, tail, Redactor())
        assert SHORT not in str(kept)
        assert (len(kept["lines"]), kept["lines"][-1], kept["older"]) == (tail, "it ends", True)


def test_no_terminal_code_is_left():
    line = "\x1b]0;title\x07\x1b[38:5:1mred\x1b(B\x1b[m 10%\r20%\r"
    assert Redactor().lines([line]) == ["red 10% 20%"]


@given(st.lists(st.sampled_from([*"\n\n\n:=|\\\"', ", "password", "name", "value", "x1y2", "\\n", KEY[0], KEY[-1]])))
def test_any_jumble_is_read(pieces):
    assert SHORT not in str(Redactor().lines([*"".join(pieces).split("\n"), "so far", f"with password={SHORT}"]))
