#!/bin/sh
# Creates the secrets that the compose files mount. Existing ones are kept.
set -eu
cd "$(dirname "$0")"

# Containers run as several users and mount single files, so the folder is what keeps others out.
mkdir -p secrets
chmod 700 secrets
cd secrets
umask 022

random() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }

# The prefix lets a board recognize a token, and so reject or mask it.
for name in admin_token metrics_token; do
  [ -s "$name" ] || printf 'bb_%s' "$(random)" > "$name"
done
[ -s redis_password ] || random > redis_password
password=$(cat redis_password)
sentinels=172.29.77.21:26379,172.29.77.22:26379,172.29.77.23:26379
echo "redis://:$password@redis:6379" > redis_url
echo "redis+sentinel://:$password@$sentinels/blackboard?sentinel_password=$password" > sentinel_url
