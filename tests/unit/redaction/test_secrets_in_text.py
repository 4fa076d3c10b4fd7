"""Free text loses its secrets and keeps its clues. The examples are model-written."""

import json
import string

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from diagnostics.redaction.redactor import Redactor
from diagnostics.redaction.text import redact

SECRET = "Zq7Secret4Xw"
SECRETS = st.text(string.ascii_letters + string.digits, min_size=9, max_size=30).map("Zq7".__add__)
LEAKS = [
    # Addresses
    "jdbc:oracle:thin:shop/§@db.internal:1521/ORCL",
    "jdbc:oracle:thin:shop/§@//db.internal:1521/ORCL",
    "sqlplus -s shop/§@ORCL",
    "cannot connect to shop:§@db.internal:5432/shop",
    "dial shop:§@db.internal failed",
    "jdbc:postgresql://db/shop?user=shop&password=§&ssl=true",
    "Server=db;User Id=sa;Pwd=§;Encrypt=true",
    '{"dsn2":"x","url":"mysql:\\/\\/u:§@db\\/x"}',
    'cut short {"url":"mysql:\\/\\/u:§@db\\/x',
    '{"url":"https://db/?a=1\\u0026password\\u003d§"}',
    "POST https://api.telegram.org/bot123456:§abcdefghijklmnopqrstuv/sendMessage",
    "POST https://discord.com/api/webhooks/1234/§",
    # A name and a value, side by side
    '[{"name":"DB_PASSWORD","value":"§"}]',
    '[{"value": "§", "name": "DB_PASSWORD"}]',
    'applying {"env":[{"name":"UPSTREAM","value":"§"}]} failed',
    "[{'key': 'db.password', 'value': '§'}]",
    '{"msg":"got [{\\"name\\":\\"API_TOKEN\\",\\"value\\":\\"§\\"}]"}',
    "env:[map[name:DB_PASSWORD value:§]]",
    'v1.EnvVar{Name:"DB_PASSWORD", Value:"§", ValueFrom:nil}',
    '<property name="hibernate.connection.password" value="§"/>',
    '<add key="ApiKey" value="§" />',
    '    Property: spring.datasource.password\n    Value: "§"',
    "env:\n- name: DB_PASSWORD\n  value: §\n",
    "Error: bad manifest:\n  env:\n  - value: §\n    name: UPSTREAM\nexit status 1",
    # YAML's and Kustomize's errors
    "loading KV pairs: literal sources [DSN=§ KEY:§]: invalid literal source KEY:§, expected key=value",
    "loading KV pairs: literal sources [MODE=live DSN=§",
    "error converting YAML to JSON: yaml: unknown anchor '§' referenced",
    "yaml: cannot decode !!str `§` as a !!int",
    'unsupported map key of type: %!s(<nil>), key: <nil>, value: "§"',
    # Command lines
    "Command '['pg_dump', '--password', '§']' returned non-zero exit status 1",
    'exec ["redis-server", "--requirepass", "§"]',
    "Command '['/usr/bin/mysql', '-u', 'root', '-p§']' failed",
    'args: ["redis-cli", "-a", "§", "ping"]',
    "args:\n- --db-password\n- §\n",
    "+ mysql -h db -u root -p§ shop",
    "+ mysqldump -uroot -p'§' shop",
    "+ redis-cli -h cache -a § ping",
    "+ sshpass -p § ssh host",
    "+ docker login -u ci -p § registry.example",
    "+ mongosh -u shop -p § db",
    "redis-server --requirepass § --port 6379",
    "java -Ddb.password=§ -jar shop.jar",
    "keytool -list -storepass §",
    # Config files
    "DB_PASSWORD              = §",
    "DB_PASSWORD\t\t: §",
    "aws.secret.key: §",
    "DBPASS=§",
    "port 6379\nrequirepass §\n",
    'masterauth "§"',
    "machine git.example login ci password §",
    "user shop\nsmtp_password §\n",
    "<db.password>§</db.password>",
    '{:password=>"§"}',
    # Lists, maps and blocks under a secret's name
    "db:\n  password: |\n    §\n",
    "db:\n  password: >-\n    first line\n    §\n  host: db\n",
    "db:\n  password:\n    §\n",
    "db:\n  password: &shared two words §\n",
    "passwords:\n- one\n- §\n",
    "secrets:\n  stripe: §\n",
    "INFO: loaded: all\nsecrets:\n  stripe: §\n\tat Main.java\n",
    "é: ü€😀\nsecrets:\n  stripe: §\n",
    "data:\n  app.yaml: |\n    tokens:\n      ci: §\n",
    "kind: Secret\nstringData:\n  login: §\n",
    "passwords: [one, §]",
    'passwords=["one", "§"]',
    '{"passwords":["one","§"]}',
    '{"credentials":{"stripe":{"live":"§"}}}',
    'config {\n  "secrets": {\n    "stripe": "§"\n  }\n}',
    "{ secrets: { stripe: '§' } }",
    '{"kind":"Secret","data":{"login":"§"}}',
    '{"headers":{"Authorization":["Token §"]}}',
    '{"config":"db:\\n  password: |\\n    §\\n"}',
    '{"msg":"password=§","msg":"again"}',
    '{"a":1\n,"msg":"password=§"}',
    # A random-looking word beside a secret's name
    "| DB_PASSWORD | § |",
    "[('password', '§')]",
    "using token §",
    "GET /login?next=%2F%3Fpassword%3D§",
    "stripe.key=§",
    # What only looks like a clue
    "Missing required secret: §",
    "invalid token: §",
    "password: § is too short",
]
CLUES = [
    "Missing required secret: STRIPE_KEY",
    "missing secret: db-login",
    'failed to get secret: "shop/db-login"',
    "required password: DB_PASSWORD",
    'level=error secret=stripe-live msg="not found"',
    '{"missing_secrets":["STRIPE_KEY","S3_BUCKET"]}',
    '{"level":"fatal","has_password":false,"error":"ECONNREFUSED"}',
    'web | {"level":"fatal","has_password":false,"error":"ECONNREFUSED"}',
    '{"level":"fatal","token":null,"password":"","error":"ECONNREFUSED"',
    '{"level":"error","url":"http://orders:8080","user":"bob@example.com","msg":"refused"}',
    'at 10:00 {"url":"http://orders:8080","user":"bob@example.com"}',
    "url=http://orders:8080,user=bob@example.com",
    '{"auth":{"error":"certificate expired"},"token_count":1234}',
    '{"env":"production","auth_provider":"oidc"}',
    '{"name":"DB_PASSWORD","valueFrom":{"secretKeyRef":{"name":"db","key":"password"}}}',
    "Access denied for user 'shop'@'10.0.0.4' (using password: NO)",
    "Access denied for user 'shop'@'10.0.0.4' (using password: YES)",
    "/entry.sh: line 4: DB_PASSWORD: unbound variable",
    "/entry.sh: 4: DB_PASSWORD: parameter not set",
    "DB_PASSWORD: unbound variable\nexit: 1",
    "db.password: must not be blank",
    "password: Field required",
    "KeyError: 'DB_PASSWORD'",
    "SyntaxError: Unexpected token: <",
    "error: --password is required",
    "Could not resolve placeholder in password=${DB_PASSWORD}",
    'DB_PASSWORD="" API_TOKEN=<nil> secret=****',
    "Basic Authentication failed",
    "ERR AUTH called without any password configured; requirepass is not set",
    "mysql -h db -P3306 -p shop",
    "login failed: -p is unknown",
    "couldn't find key S3AccessKeyId in Secret shop/db",
    "psql -p 5432 -h db",
    "mkdir -p /data/tokens",
    "user:bob@example.com cannot list pods",
    "pull registry.example/web:1.4-RC1@sha256:0123abcd",
    "open /etc/tls/tls.key: no such file or directory",
    "ping: bad address 'db'",
    "auth_host=login.internal bypass=cache",
    "- name: LOG_LEVEL\n  value: verbose",
]


@pytest.mark.parametrize("leak", LEAKS)
def test_a_secret_is_hidden(leak):
    text = leak.replace("§", SECRET)
    assert SECRET not in Redactor().text(text)
    assert SECRET not in "".join(Redactor().lines(["starting", *text.split("\n"), "stopping"]))


@pytest.mark.parametrize("line", CLUES)
def test_a_clue_is_kept(line):
    assert Redactor().text(line) == line
    assert Redactor().lines(line.split("\n")) == line.split("\n")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('{"password":"§","error":"refused"}', '{"password":"[hidden]","error":"refused"}'),
        ('{"pin":123456,"error":"refused"}', '{"pin":"[hidden]","error":"refused"}'),
        ('> {"msg":"token=§","error":"refused"}', '> {"msg":"token=[hidden]","error":"refused"}'),
        ("GET /a?token=§&page=2 401", "GET /a?token=[hidden]&page=2 401"),
        ("Pwd=§;Database=shop", "Pwd=[hidden];Database=shop"),
        ("db:\n  password: |\n    §\n  host: db\n", "db:\n  password: [hidden]\n  host: db\n"),
    ],
)
def test_only_the_secret_goes(text, left):
    assert redact(text.replace("§", SECRET)) == left


@pytest.mark.parametrize(
    ("field", "kept"),
    [
        ("spec.auth.password", False),
        ("spec.passwords[0]", False),
        ("spec.containers[0].args[1]", False),
        ("spec.containers[0].env[0].valueFrom.secretKeyRef.key", True),
        ("spec.ports[0].protocol", True),
    ],
)
def test_a_value_that_kubernetes_refuses_is_kept_unless_it_may_be_secret(field, kept):
    said = Redactor().text(f'Cache "main" is invalid: {field}: Invalid value: "hunter": must be longer')
    assert ("hunter" in said) == kept
    assert said.endswith(": must be longer")


def test_a_line_that_was_cut_does_not_swallow_the_next():
    assert redact(f'{{"tokens":["{SECRET}\nFATAL: no route to db').endswith('[hidden]"\nFATAL: no route to db')


@given(st.sampled_from(LEAKS), SECRETS, st.sampled_from(CLUES), st.sampled_from(CLUES))
def test_neighbouring_lines_change_nothing(leak, secret, before, after):
    redacted = redact("\n".join([before, leak.replace("§", secret), after]))
    assert secret not in redacted
    assert redacted.startswith(before)
    assert redacted.endswith(after)


@given(st.sampled_from(LEAKS), SECRETS, st.integers(1, 2))
def test_a_secret_is_hidden_in_a_string_of_a_json_log(leak, secret, depth):
    text = leak.replace("§", secret)
    for _ in range(depth):
        text = json.dumps({"msg": text, "error": "ECONNREFUSED"})
    assert secret not in redact(text)
    assert json.loads(redact(text))["error"] == "ECONNREFUSED"
    assert secret not in redact(f"web-1 | {text}")


def buried(value):
    """The value, at any depth in lists and maps."""
    keys = st.sampled_from(["db", "items", "live", "a b", "é"])
    return st.recursive(
        st.just(value),
        lambda inner: st.one_of(inner.map(lambda item: ["x", item]), st.builds(lambda k, v: {k: v}, keys, inner)),
        max_leaves=4,
    )


WRITERS = [
    json.dumps,
    repr,
    lambda value: json.dumps(value, indent=2),
    lambda value: yaml.safe_dump(value, allow_unicode=True),
    lambda value: yaml.safe_dump(value, default_flow_style=True, width=1000),
]


@given(st.data(), SECRETS, st.sampled_from(["passwords", "secrets", "apiKeys", "auth"]), st.sampled_from(WRITERS))
def test_all_under_a_secret_name_is_hidden_in_any_notation(data, secret, name, write):
    document = {"config": data.draw(buried({name: data.draw(buried(secret))})), "error": "ECONNREFUSED"}
    redacted = redact(f"cannot start with\n{write(document)}")
    assert secret not in redacted
    assert "ECONNREFUSED" in redacted


@given(st.sampled_from([leak for leak in LEAKS if leak.startswith(("{", "["))]), SECRETS, st.integers(0, 6))
def test_json_that_was_cut_after_the_secret_still_loses_it(leak, secret, more):
    head, _, tail = leak.partition("§")
    if "@" not in tail and "name" not in tail:
        assert secret not in redact(head + secret + tail[:more])


@pytest.mark.parametrize("leak", [leak for leak in LEAKS if leak.startswith(("{", "["))])
def test_no_place_of_the_cut_lets_it_out(leak):
    head, _, tail = leak.partition("§")
    cuts = range(len(tail) + 1) if "@" not in tail and "name" not in tail else [len(tail)]
    assert [more for more in cuts if SECRET in redact(head + SECRET + tail[:more])] == []


def test_nor_does_a_cut_in_the_middle_of_an_escape():
    line = json.dumps({"msg": json.dumps([{"name": "API_TOKEN", "value": SECRET}]) + " café"})
    assert [end for end in range(len(line)) if SECRET in redact(line[:end])] == []


@given(st.lists(st.sampled_from([*"{}[]\"':,=-|&*\\\n\t ", "\n  ", "- ", ": ", "password", "env", "name", "x"])))
def test_any_jumble_of_json_and_yaml_is_read(pieces):
    assert SECRET not in redact("".join(pieces) + f"\nlogin with password={SECRET}")
