# Everything on one machine. Run deploy/new-keys.sh first: docs/operations.md has the steps.
name: edgewise

x-container: &container
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  cap_drop: [ALL]
  logging: {driver: local}

x-settings: &settings
  EDGEWISE_HOST: 0.0.0.0
  EDGEWISE_WRITE_KEYS: ${WRITE_KEYS:?run deploy/new-keys.sh}
  EDGEWISE_READ_KEYS: ${READ_KEYS:?run deploy/new-keys.sh},${METRICS_KEY:?run deploy/new-keys.sh}
  EDGEWISE_SEARCH_SERVER: search:50051
  EDGEWISE_KAFKA__SERVERS: kafka:9092
  EDGEWISE_WORKERS: ${WORKERS:-1}

x-service: &service
  <<: *container
  image: edgewise:0.1.0
  pull_policy: never # it is built here, and a registry's image of that name would be a stranger's
  environment: *settings
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  stop_grace_period: 40s
  depends_on: [kafka]

# The gateway and the search service share the pictures, and the file that lists cameras and retention.
x-stores-pictures: &stores-pictures
  <<: *service
  working_dir: /etc/edgewise
  volumes: ["pictures:/data", "./settings:/etc/edgewise:ro"]

services:
  gateway:
    <<: *stores-pictures
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [service, gateway]
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
  edge:
    <<: *service
    command: [service, edge]
  grouping:
    <<: *service
    command: [service, grouping]
  segmentation:
    <<: *service
    command: [service, segmentation]
  descriptor:
    <<: *service
    command: [service, descriptor]
  search:
    <<: *stores-pictures
    command: [service, search]
    depends_on: [kafka, postgres, qdrant]
    environment:
      <<: *settings
      EDGEWISE_PROFILE: ${PROFILE:-}
      EDGEWISE_POSTGRES__URL: postgresql://edgewise@postgres:5432/edgewise
      EDGEWISE_POSTGRES__PASSWORD: ${POSTGRES_PASSWORD:?run deploy/new-keys.sh}
      EDGEWISE_QDRANT__URL: http://qdrant:6334
      EDGEWISE_QDRANT__KEY: ${QDRANT_KEY:?run deploy/new-keys.sh}

  kafka:
    <<: *container
    image: apache/kafka:4.4.0
    environment:
      KAFKA_HEAP_OPTS: -Xms512m -Xmx512m
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_RETENTION_CHECK_INTERVAL_MS: 30000
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
    volumes: ["kafka:/var/lib/kafka/data"]

  postgres:
    <<: *container
    image: postgres:17-bookworm # another major version cannot read this one's volume
    user: postgres # as root, it would need capabilities to become this user
    shm_size: 256m
    environment:
      POSTGRES_USER: edgewise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/new-keys.sh}
    volumes: ["postgres:/var/lib/postgresql/data"]

  qdrant:
    <<: *container
    image: qdrant/qdrant:v1.20.0 # the unprivileged build could not write to a new volume
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_KEY:?run deploy/new-keys.sh}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]

  prometheus:
    <<: *container
    image: prom/prometheus:v3.11.3
    ports: ["127.0.0.1:9090:9090"]
    secrets: [metrics-key]
    volumes:
      - ./prometheus/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus

  grafana:
    <<: *container
    image: grafana/grafana:13.2.4
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/new-keys.sh}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/edgewise.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/edgewise.json:/etc/grafana/dashboards/edgewise.json:ro
      - grafana:/var/lib/grafana

secrets:
  metrics-key: {environment: METRICS_KEY}

volumes: {pictures: {}, kafka: {}, postgres: {}, qdrant: {}, prometheus: {}, grafana: {}}
