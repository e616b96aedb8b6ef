# Untested: no container engine has run this file. docs/deployment.md says how to use it.
x-langsyne: &langsyne
  build: .
  restart: unless-stopped
  environment:
    LANGSYNE_STORE: postgresql://langsyne@postgres/langsyne
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
  depends_on:
    postgres:
      condition: service_healthy

services:
  server:
    <<: *langsyne
    command: [serve, --host, 0.0.0.0, --allow-host, server, --no-worker]
    ports: ["127.0.0.1:8420:8420"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8420/readyz')"]
      start_period: 30s

  worker:
    <<: *langsyne
    command: [worker]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: langsyne
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, langsyne]
      interval: 2s
      retries: 30

volumes:
  database:
