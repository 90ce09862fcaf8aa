# Highly available: three Redis nodes under three sentinels, two gateways behind a proxy, two
# controllers, and Prometheus. On one host it survives the loss of a process, not of the host.
#
#   ./make-secrets.sh && docker compose -f ha.yaml up --build
name: blackboard-ha

x-redis: &redis
  image: redis:7.2-alpine
  user: redis
  restart: unless-stopped
  command: [sh, /etc/blackboard/redis.sh]
  secrets: [redis_password]
  healthcheck:
    test:
      - CMD-SHELL
      - REDISCLI_AUTH=$$(cat /run/secrets/redis_password) redis-cli -h $$ADDRESS ping | grep -q PONG
    interval: 5s
    start_period: 5m

x-sentinel: &sentinel
  <<: *redis
  command: [sh, /etc/blackboard/redis.sh, sentinel]
  depends_on:
    redis-1: {condition: service_healthy}
    redis-2: {condition: service_healthy}
    redis-3: {condition: service_healthy}
  healthcheck:
    test:
      - CMD-SHELL
      - >-
        REDISCLI_AUTH=$$(cat /run/secrets/redis_password)
        redis-cli -h $$ADDRESS -p 26379 sentinel ckquorum blackboard | grep -q '^OK'
    interval: 5s
    start_period: 1m

x-gateway: &gateway
  image: agent-blackboard:local
  pull_policy: never
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  command:
    [blackboard, serve, --role, gateway, --host, 0.0.0.0, --admin-token-file, /run/secrets/admin_token]
  environment:
    BLACKBOARD_CONFIG: /etc/blackboard/ha.toml
    BLACKBOARD_REDIS_FILE: /run/secrets/sentinel_url
    BLACKBOARD_METRICS_TOKEN_FILE: /run/secrets/metrics_token
    BLACKBOARD_LOG_FORMAT: json
  volumes: ["./ha.toml:/etc/blackboard/ha.toml:ro"]
  secrets: [sentinel_url, admin_token, metrics_token]
  depends_on:
    sentinel-1: {condition: service_healthy}
    sentinel-2: {condition: service_healthy}
    sentinel-3: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://localhost:7477/readyz')"]
    interval: 5s
    start_period: 1m

x-controller: &controller
  <<: *gateway
  command: [blackboard, serve, --role, controller, --host, 0.0.0.0]
  secrets: [sentinel_url, metrics_token]

services:
  # Addresses are fixed: a stopped container loses its name, which is when Sentinel needs it.
  redis-1:
    <<: *redis
    environment: {ADDRESS: 172.29.77.11, PRIMARY: 172.29.77.11, MAXMEMORY: "${MAXMEMORY:-2gb}"}
    networks: {default: {ipv4_address: 172.29.77.11}}
    volumes: ["redis-1:/data", "./redis.sh:/etc/blackboard/redis.sh:ro"]
  redis-2:
    <<: *redis
    environment: {ADDRESS: 172.29.77.12, PRIMARY: 172.29.77.11, MAXMEMORY: "${MAXMEMORY:-2gb}"}
    networks: {default: {ipv4_address: 172.29.77.12}}
    volumes: ["redis-2:/data", "./redis.sh:/etc/blackboard/redis.sh:ro"]
  redis-3:
    <<: *redis
    environment: {ADDRESS: 172.29.77.13, PRIMARY: 172.29.77.11, MAXMEMORY: "${MAXMEMORY:-2gb}"}
    networks: {default: {ipv4_address: 172.29.77.13}}
    volumes: ["redis-3:/data", "./redis.sh:/etc/blackboard/redis.sh:ro"]

  sentinel-1:
    <<: *sentinel
    environment: {ADDRESS: 172.29.77.21, PRIMARY: 172.29.77.11}
    networks: {default: {ipv4_address: 172.29.77.21}}
    volumes: ["sentinel-1:/data", "./redis.sh:/etc/blackboard/redis.sh:ro"]
  sentinel-2:
    <<: *sentinel
    environment: {ADDRESS: 172.29.77.22, PRIMARY: 172.29.77.11}
    networks: {default: {ipv4_address: 172.29.77.22}}
    volumes: ["sentinel-2:/data", "./redis.sh:/etc/blackboard/redis.sh:ro"]
  sentinel-3:
    <<: *sentinel
    environment: {ADDRESS: 172.29.77.23, PRIMARY: 172.29.77.11}
    networks: {default: {ipv4_address: 172.29.77.23}}
    volumes: ["sentinel-3:/data", "./redis.sh:/etc/blackboard/redis.sh:ro"]

  gateway-1:
    <<: *gateway
    build: {context: .., dockerfile: compose/Dockerfile}
  gateway-2: *gateway
  controller-1: *controller
  controller-2: *controller

  proxy:
    image: haproxy:3.0-alpine
    user: haproxy
    restart: unless-stopped
    command: [haproxy, -f, /etc/blackboard/haproxy.cfg]
    volumes: ["./haproxy.cfg:/etc/blackboard/haproxy.cfg:ro"]
    ports: ["127.0.0.1:7477:7477"]
    depends_on:
      gateway-1: {condition: service_healthy}
      gateway-2: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://proxy:7477/readyz"]
      interval: 5s

  prometheus:
    image: prom/prometheus:v3.5.0
    user: nobody
    restart: unless-stopped
    entrypoint: [prometheus]
    command:
      - --config.file=/etc/blackboard/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    volumes:
      - prometheus:/prometheus
      - ./prometheus.yml:/etc/blackboard/prometheus.yml:ro
      - ./alerts.yml:/etc/blackboard/alerts.yml:ro
    secrets: [metrics_token]
    ports: ["127.0.0.1:9090:9090"]
    depends_on:
      controller-1: {condition: service_healthy}
      controller-2: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://prometheus:9090/-/ready"]
      interval: 10s

networks:
  default:
    ipam:
      config: [{subnet: 172.29.77.0/24, ip_range: 172.29.77.128/25}]

volumes:
  redis-1:
  redis-2:
  redis-3:
  sentinel-1:
  sentinel-2:
  sentinel-3:
  prometheus:

secrets:
  admin_token: {file: secrets/admin_token}
  metrics_token: {file: secrets/metrics_token}
  redis_password: {file: secrets/redis_password}
  sentinel_url: {file: secrets/sentinel_url}
