#!/bin/sh
# Starts a Redis or, with the argument `sentinel`, a sentinel, in the current folder.
# ADDRESS is this node's; PRIMARY is the node that is the primary at the very first start.
set -eu
password=$(cat /run/secrets/redis_password)
address=${ADDRESS:-0.0.0.0}
umask 077

# Sentinel records each failover in the config files, so they are kept. Only the password, which may
# have changed since the volume was made, is replaced: `set_password FILE LINE...`.
set_password() {
  file=$1
  shift
  {
    grep -Ev '^(requirepass|masterauth|primaryauth|user default|sentinel auth-pass) ' "$file"
    printf '%s\n' "$@"
  } > "$file.new"
  sync "$file.new"
  mv "$file.new" "$file"
}

if [ "${1:-}" = sentinel ]; then
  [ -s sentinel.conf ] || cat > sentinel.conf <<END
bind $address
sentinel announce-ip $address
sentinel monitor blackboard $PRIMARY 6379 2
sentinel down-after-milliseconds blackboard 3000
sentinel failover-timeout blackboard 10000
END
  set_password sentinel.conf "requirepass $password" "sentinel auth-pass blackboard $password"
  exec redis-server ./sentinel.conf --sentinel
fi

if [ ! -s redis.conf ]; then
  cat > redis.conf <<END
bind $address
appendonly yes
appendfsync always
save ""
maxmemory-policy noeviction
repl-diskless-sync-delay 0
END
  [ -z "${PRIMARY:-}" ] || echo "replica-announce-ip $address" >> redis.conf
  [ "${PRIMARY:-$address}" = "$address" ] || echo "replicaof $PRIMARY 6379" >> redis.conf
fi
set_password redis.conf "requirepass $password" "masterauth $password"
exec redis-server ./redis.conf --maxmemory "${MAXMEMORY:-2gb}"
