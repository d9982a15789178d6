# Three shard servers and a coordinator on one machine. See docs/deploy.md.
name: ostraca

x-container: &container
  image: ostraca:0.1.0
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *container
  restart: unless-stopped
  stop_grace_period: 30s

# The traffic stays on this project's own network and on loopback, so there is no TLS.
x-server-settings: &server-settings
  OSTRACA_DATA: /data
  OSTRACA_PLAINTEXT: "true"
  OSTRACA_CLUSTER_TOKEN: ${OSTRACA_CLUSTER_TOKEN:?run deploy/make-tokens once}

x-shard: &shard
  <<: *server
  command: [shard]
  environment:
    <<: *server-settings
    OSTRACA_LISTEN: 0.0.0.0:7410

services:
  shard-0:
    <<: *shard
    hostname: shard-0
    volumes: ["shard-0:/data"]

  shard-1:
    <<: *shard
    hostname: shard-1
    volumes: ["shard-1:/data"]

  shard-2:
    <<: *shard
    hostname: shard-2
    volumes: ["shard-2:/data"]

  coordinator:
    <<: *server
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [coordinator]
    environment:
      <<: *server-settings
      OSTRACA_LISTEN: 0.0.0.0:7400
      OSTRACA_SHARD: shard-0:7410,shard-1:7410,shard-2:7410
      OSTRACA_ADMIN_TOKEN: ${OSTRACA_ADMIN_TOKEN:?run deploy/make-tokens once}
      OSTRACA_SEARCH_TOKEN: ${OSTRACA_SEARCH_TOKEN:?run deploy/make-tokens once}
    volumes: ["coordinator:/data"]
    ports: ["127.0.0.1:7400:7400", "127.0.0.1:7401:7401"]

  # Fills the index `generated`, then tests it. Arguments go to `ostraca loadtest`.
  loadtest:
    <<: *container
    profiles: [loadtest]
    entrypoint:
      - sh
      - -ec
      - |
        ostraca generate --count "$$DOCUMENTS" | ostraca index generated -
        exec ostraca loadtest generated "$$@"
      - loadtest
    command: [--concurrency, "1,8,32"]
    environment:
      DOCUMENTS: ${DOCUMENTS:-100000}
      OSTRACA_SERVER: coordinator:7400
      OSTRACA_PLAINTEXT: "true"
      OSTRACA_TOKEN: ${OSTRACA_ADMIN_TOKEN:?run deploy/make-tokens once}
    healthcheck: { disable: true }
    depends_on:
      coordinator: { condition: service_healthy }
      shard-0: { condition: service_healthy }
      shard-1: { condition: service_healthy }
      shard-2: { condition: service_healthy }

volumes:
  shard-0:
  shard-1:
  shard-2:
  coordinator:
