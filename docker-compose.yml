# `docker compose up` runs a platform of two nodes, and an XMPP server. See docs/deployment.md.
name: adsum

x-node: &node
  build: .
  init: true
  restart: unless-stopped
  command:
    - sh
    - -c
    - |
      export ADSUM_NATS="nats://$$(cat /secrets/nats)@nats:4222"
      exec adsum up /agents
  depends_on:
    nats:
      condition: service_healthy
  healthcheck:
    test:
      - CMD-SHELL
      - python -c "import urllib.request as u; u.urlopen('http://127.0.0.1:$$ADSUM_PORT/healthz')"
    interval: 5s
    start_period: 30s

x-environment: &environment
  ADSUM_DATA: /data
  ADSUM_TOKEN_FILE: /secrets/token
  ADSUM_HOST: 0.0.0.0
  ADSUM_BEHIND_PROXY: "true"

services:
  secrets:
    build: .
    command: [python, /deploy/make_secrets.py, /secrets]
    volumes:
      - secrets:/secrets

  nats:
    image: nats:2.12-alpine
    restart: unless-stopped
    command:
      - sh
      - -c
      - NATS_TOKEN="$$(cat /secrets/nats)" exec nats-server -c /deploy/nats.conf
    depends_on:
      secrets:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD-SHELL, "wget -q -O /dev/null http://127.0.0.1:8222/healthz"]
      interval: 2s
      start_period: 30s
    volumes:
      - ./deploy:/deploy:ro
      - secrets:/secrets:ro
      - nats:/data

  prosody:
    build:
      context: deploy
      dockerfile: prosody.Dockerfile
    init: true
    restart: unless-stopped
    command:
      - sh
      - -ec
      - |
        test -e /data/localhost.crt || openssl req -x509 -newkey ec -nodes -days 3650 \
          -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost -addext subjectAltName=DNS:localhost \
          -keyout /data/localhost.key -out /data/localhost.crt
        XMPP_SECRET="$$(cat /secrets/xmpp)" exec prosody -F --config /deploy/prosody.cfg.lua
    depends_on:
      secrets:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD-SHELL, "bash -c ': </dev/tcp/127.0.0.1/5347'"]
      interval: 5s
      start_period: 30s
    ports:
      - 127.0.0.1:5222:5222
    volumes:
      - ./deploy:/deploy:ro
      - secrets:/secrets:ro
      - prosody:/data

  node-a:
    <<: *node
    depends_on:
      nats:
        condition: service_healthy
      prosody:
        condition: service_healthy
    environment:
      <<: *environment
      ADSUM_NODE: a
      ADSUM_PORT: "8470"
      ADSUM_XMPP: agents.localhost
      ADSUM_XMPP_SERVER: prosody:5347
      ADSUM_XMPP_SECRET_FILE: /secrets/xmpp
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - ${MY_AGENTS:-./deploy/agents}:/agents:ro
      - secrets:/secrets:ro
      - node-a:/data

  node-b:
    <<: *node
    environment:
      <<: *environment
      ADSUM_NODE: b
      ADSUM_PORT: "8471"
    ports:
      - 127.0.0.1:8471:8471
    volumes:
      - ${MY_AGENTS:-./deploy/agents}:/agents:ro
      - secrets:/secrets:ro
      - node-b:/data

volumes:
  secrets:
  nats:
  prosody:
  node-a:
  node-b:
