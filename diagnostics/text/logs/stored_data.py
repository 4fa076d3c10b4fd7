"""Errors about a program's stored data, which no manifest can put right."""

import re
from enum import Enum


class Damage(Enum):
    """What is wrong with the data. Each value completes "its data…"."""

    INCOMPATIBLE = "is from another version"
    LOCKED = "is locked"
    CORRUPT = "is damaged"
    MISSING = "lacks a file"


ABSENT = re.compile(r"(?i)no such file|\bENOENT|FileNotFound|NoSuchFile|(?:not|n't) find file")
FROM_A_NEWER_VERSION = re.compile(
    r"(?i)\b(?:data(?:base)?|schema|index|store|storage|volume)\b.{0,80}"
    r"(?:(?:created|written|migrated|upgraded|used) (?:by|with|to) "
    r"an? (?:newer|later|more recent) (?:\w{1,20} )?version"
    r"|is (?:newer|higher) than (?:\w{1,20} ){0,3}(?:supported|binary|application|server|running|code))"
    r"|version.{0,80} is (?:older|lower) than the (?:\w{1,20} )?(?:last|previous|stored|data(?:base)?)\b"
    r"|\bdowngrad(?:e|es|ing)\b.{0,60}\b(?:not (?:supported|allowed|possible)|unsupported)"
    r"|cannot downgrade a node|cluster cannot be downgraded|IndexFormatTooNew|invalid MySQL server downgrade"
)
RUN_THE_NEWER = (
    "Pin `image` in Git to the full version that wrote the data, or a later one. Do not go back to an older image, "
    "or delete the data."
)
_STORE = re.compile(
    r"(?i)pg_(?:control|wal|xact|filenode|version|multixact)|pgdata|postmaster\.pid|\bibdata\d|ib_logfile|innodb"
    r"|aria_log|wiredtiger|mongod\.lock|meta\.properties|(?:rocks|level|bolt)db|\bbbolt|sqlite|\btsdb\b|\bwal\b"
    r"|\.(?:rdb|aof|sst|ldb|ibd|wt|db)\b(?![.:]\w)|append.only file|(?-i:MANIFEST-\d)|\bdata ?dir"
    r"|/var/lib/(?:postgresql|mysql|mongo|etcd|kafka|cassandra|clickhouse|rabbitmq)"
)
_OF_A_STORE = {
    Damage.INCOMPATIBLE: r"files are incompatible|can't handle RDB format|was initialized by PostgreSQL"
    r"|(?:invalid|unsupported) (?:MySQL server (?:up|down)grade|redo log format|featureCompatibilityVersion)"
    r"|IndexFormatToo(?:Old|New)|cannot (?:up|down)grade a node from|cluster cannot be downgraded",
    Damage.LOCKED: r"lock DB directory|failed to obtain node locks|LockObtainFailed|DBPathInUse"
    r"|While lock file|Cannot acquire directory lock",
    Damage.CORRUPT: r"valid checkpoint record|invalid page in block|checksum in control file|disk image is malformed"
    r"|file is not a database|CorruptIndex|page corruption|Bad file format reading the append|loading DB\. .{0,20}OOM"
    r"|Wrong signature trying to load DB|corruption in segment|walpb: crc mismatch|Wrong RDB checksum",
    Damage.MISSING: r"could not find the database system",
}
"""Only a storage engine says these."""
_OF_ANY_FILE = {
    Damage.INCOMPATIBLE: r"(?:incompatible|unsupported|unknown) (?:\w{1,20} ){0,2}(?:version|format)"
    r"|(?:created|written) (?:by|with) an? (?:newer|older|different)",
    Damage.LOCKED: r"\block ?file .{0,200}already exists|is locked|(?:unable to|could not|can't|cannot|failed to) "
    r"(?:(?:acquire|obtain|get) (?:\w{1,20} ){0,2})?lock\b",
    Damage.CORRUPT: r"corrupt|(?:checksum|crc) (?:mismatch|error)|(?:bad|invalid) (?:magic|checksum)",
    Damage.MISSING: ABSENT.pattern.removeprefix("(?i)"),
}
_NO_DAMAGE = re.compile(
    r"(?i)permission denied|read-only|no space left|\.(?:conf|cnf|ya?ml|toml|crt|key|pem|sock|sh|so|py|js|jar)\b(?!:\d)"
    r"|\.s\.PGSQL|\bexec\b|migration"
)
_SIGNS = [
    (damage, re.compile(signs[damage], re.IGNORECASE), signs is _OF_A_STORE)
    for signs in (_OF_A_STORE, _OF_ANY_FILE)
    for damage in Damage
]
_ADVICE = {
    Damage.INCOMPATIBLE: "Run the version that wrote the data. To change versions, back it up and migrate it first.",
    Damage.LOCKED: "Stop the other pod that uses the data. Remove the lock only if you are sure there is none.",
    Damage.CORRUPT: "Have its owners take a snapshot, then repair the data or restore it from a backup or a replica.",
    Damage.MISSING: "Check that the right volume is mounted there. If so, have its owners take a snapshot, then "
    "restore from a backup or a replica.",
}


def damage_in(error: str, *, on_a_volume: bool = False) -> Damage | None:
    """Words that could be about any file count only for a store's file, or for one that is known to be on a volume."""
    if FROM_A_NEWER_VERSION.search(error):
        return Damage.INCOMPATIBLE
    is_data = (on_a_volume or _STORE.search(error)) and not _NO_DAMAGE.search(error)
    return next((damage for damage, sign, sure in _SIGNS if (sure or is_data) and sign.search(error)), None)


def data_advice(damage: Damage) -> str:
    in_vain = " A rollback will not bring it back." if damage in (Damage.CORRUPT, Damage.MISSING) else ""
    return f"{_ADVICE[damage]}{in_vain} Do not delete the volume or its claim."
