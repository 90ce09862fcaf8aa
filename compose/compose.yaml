# One node: Redis with a volume, the daemon, and the demo team.
#
#   ./make-secrets.sh && docker compose up --build
name: blackboard

x-blackboard: &blackboard
  image: agent-blackboard:local
  pull_policy: never
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  redis:
    image: redis:7.2-alpine
    user: redis
    restart: unless-stopped
    command: [sh, /etc/blackboard/redis.sh]
    environment: {MAXMEMORY: "${MAXMEMORY:-2gb}"}
    volumes:
      - redis:/data
      - ./redis.sh:/etc/blackboard/redis.sh:ro
    secrets: [redis_password]
    healthcheck:
      test:
        - CMD-SHELL
        - REDISCLI_AUTH=$$(cat /run/secrets/redis_password) redis-cli -h redis -p 6379 ping | grep -q PONG
      interval: 5s
      start_period: 5m

  blackboard:
    <<: *blackboard
    build: {context: .., dockerfile: compose/Dockerfile}
    command: [blackboard, serve, --host, 0.0.0.0]
    environment:
      BLACKBOARD_REDIS_FILE: /run/secrets/redis_url
      BLACKBOARD_ADMIN_TOKEN_FILE: /run/secrets/admin_token
      BLACKBOARD_METRICS_TOKEN_FILE: /run/secrets/metrics_token
      BLACKBOARD_LOG_FORMAT: json
    secrets: [redis_url, admin_token, metrics_token]
    ports: ["127.0.0.1:7477:7477"]
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://localhost:7477/readyz')"]
      interval: 5s
      start_period: 1m

  team:
    <<: *blackboard
    command: [bash, /etc/blackboard/team.sh]
    environment:
      BLACKBOARD_URL: http://blackboard:7477
      # Each demo agent acts under its own name and rights. Give real agents their own tokens.
      BLACKBOARD_TOKEN_FILE: /run/secrets/admin_token
    volumes: ["./team.sh:/etc/blackboard/team.sh:ro"]
    secrets: [admin_token]
    depends_on:
      blackboard: {condition: service_healthy}
    healthcheck:
      test: [CMD-SHELL, "blackboard agents --json | grep -q fixer"]
      interval: 30s
      start_period: 1m

volumes:
  redis:

secrets:
  admin_token: {file: secrets/admin_token}
  metrics_token: {file: secrets/metrics_token}
  redis_password: {file: secrets/redis_password}
  redis_url: {file: secrets/redis_url}
