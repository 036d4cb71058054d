# A whole pipeline to try: Kafka, a registry, the topics, a feed of sample abstracts and two workers.
#
#   docker compose up --build --detach
#   docker compose run --rm worker consume --follow      the results
#   docker compose up --detach --scale worker=4          more workers
#   docker compose --profile monitoring up --detach      Prometheus, and Grafana on http://localhost:3000
#   docker compose --profile gpu up --detach             a worker on a GPU joins the group
#   MODEL=news FEED=news docker compose up --build --detach
#
# FEED is a folder of examples/. Workers link to its names.csv, and read its watch.csv again when you change that.
# Nothing here is secured or kept on disk, so ports are open to this machine only. Kafka is at localhost:9092.
name: headtail

x-headtail: &headtail
  build:
    context: .
    target: cpu
    args:
      MODEL: ${MODEL:-biomed-small}
  environment:
    HEADTAIL_KAFKA_BROKERS: kafka:19092
    HEADTAIL_REGISTRY_URL: http://registry:8081/apis/ccompat/v6
    HEADTAIL_LINK_DICTIONARIES: /feed/names.csv
    HEADTAIL_LINK_WATCH: /feed/watch.csv
  # A folder and not its files, so that workers see a watch list that an editor has replaced.
  volumes: ["./examples/${FEED:-pubmed}:/feed:ro"]
  depends_on:
    topics:
      condition: service_completed_successfully
    registry:
      condition: service_started

x-worker: &worker
  <<: *headtail
  restart: unless-stopped
  stop_grace_period: 15s
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://localhost:9464/readyz"]
    interval: 10s
    start_period: 60s

services:
  kafka:
    image: apache/kafka:4.1.1
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      # The first group and the first transaction wait for these topics, which have 50 partitions by default.
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: 1
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_RETENTION_HOURS: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      start_period: 60s

  registry:
    image: apicurio/apicurio-registry-mem:2.3.1.Final
    ports: ["127.0.0.1:8081:8081"]
    environment:
      QUARKUS_HTTP_PORT: 8081

  topics:
    image: apache/kafka:4.1.1
    depends_on:
      kafka:
        condition: service_healthy
    entrypoint: [sh, -ec]
    command:
      - for topic in sentences entities entities.dlq; do
        /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
        --create --if-not-exists --partitions 12 --topic $$topic;
        done

  feed:
    <<: *headtail
    init: true
    entrypoint: [sh, -c]
    command:
      - while true; do headtail produce /feed/sample.jsonl; sleep 2; done

  worker:
    <<: *worker
    deploy:
      replicas: 2

  worker-gpu:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      target: cuda
      args:
        MODEL: ${MODEL:-biomed-small}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./conf/prometheus:/etc/prometheus:ro"]

  grafana:
    image: grafana/grafana:12.1.1
    profiles: [monitoring]
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboard.json
    volumes:
      - ./conf/grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./conf/grafana/dashboard.json:/etc/grafana/dashboard.json:ro
