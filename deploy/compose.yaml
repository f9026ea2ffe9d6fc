# docs/deployment.md explains this file. SECONDREAD_URL and POSTGRES_PASSWORD go in a .env file beside it.
name: secondread

x-app: &app
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  environment:
    SECONDREAD_URL: ${SECONDREAD_URL:?such as https://secondread.example.org}
    SECONDREAD_TIME_ZONE: ${SECONDREAD_TIME_ZONE:-UTC}
    SECONDREAD_PROXIES: 1
    DATABASE_URL: postgres://secondread@database/secondread
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose one}
    BROKER_URL: redis://broker
  volumes: [data:/data, models:/models]
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_started}

services:
  web:
    <<: *app
    command: [serve, --host, 0.0.0.0, --no-worker]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]
      start_period: 1m

  worker:
    <<: *app
    command: [worker, --queues, cpu]

  gpu-worker:
    <<: *app
    command: [worker, --queues, gpu]
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      SECONDREAD_URL: ${SECONDREAD_URL}
      TLS: ${TLS:-internal}
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]

  database:
    image: postgres:15
    restart: unless-stopped
    command:
      - postgres
      # By default it would log a failed statement, and the row that broke a constraint.
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
      # A machine that loses power in a transaction would hold its locks for hours.
      - --tcp_keepalives_idle=60
      - --tcp_keepalives_interval=10
    environment:
      POSTGRES_USER: secondread
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, secondread]
      interval: 3s
      start_period: 1m

  broker:
    image: redis:7
    restart: unless-stopped
    # A message only wakes a worker, so none need be kept.
    command: [redis-server, --save, ""]

volumes:
  data:
  models:
  database:
  certificates:
