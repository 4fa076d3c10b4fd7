# Starts a Redis that forgets nothing. Redis gets only the password's hash, which needs no quoting and is safe to list.
set -eu
password=$(tr -d '\r\n' <"$REDIS_PASSWORD_FILE")
if [ -z "$password" ]; then
  echo "The Redis password in $REDIS_PASSWORD_FILE is empty." >&2
  exit 1
fi
hash=$(printf %s "$password" | sha256sum | cut -d ' ' -f 1)
exec redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction --save '' \
  --user default on "#$hash" '~*' '&*' +@all "$@"
