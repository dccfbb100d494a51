# A cluster on one machine, behind TLS. docs/deploying.md says what goes into .env.
name: hearsay

x-hearsay: &hearsay
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://hearsay:${POSTGRES_PASSWORD:?Set it in .env}@postgres/hearsay
    REDIS_URL: redis://redis/0
    HEARSAY_PUBLIC_URL: https://${DOMAIN:?Set it in .env}
    # Docker takes its networks from these. Only the proxy publishes a port.
    HEARSAY_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  volumes:
    - data:/data
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *hearsay

  worker:
    <<: *hearsay
    command: [hearsay, worker]
    healthcheck: {disable: true}

  beat:
    <<: *hearsay
    command: [hearsay, beat]
    healthcheck: {disable: true}

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    # Each process takes up to 21.
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    environment:
      POSTGRES_USER: hearsay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the server that initializes the database doesn't listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hearsay]
      interval: 5s
      retries: 24

  redis:
    image: redis:8
    restart: unless-stopped
    # Jobs live in PostgreSQL, so Redis has nothing to keep.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [web]

volumes:
  certificates:
  data:
  postgres:
