# docker compose up --build --scale worker=3
name: onlinenb

services:
  broker:
    image: apache/kafka:4.3.0
    ports:
      - "127.0.0.1:9092:9092"
    environment: # setting any discards the image's defaults, so all are here
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@broker:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://broker:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes:
      - topics:/var/lib/kafka/data
    healthcheck:
      test: /opt/kafka/bin/kafka-cluster.sh cluster-id --bootstrap-server broker:19092
      interval: 5s
      timeout: 15s
      retries: 20

  publisher:
    build: .
    command: >-
      publish /srv/segments.csv --rate 20 --kafka broker:19092 --topic events --label-topic labels
      --partitions 6
    depends_on:
      broker:
        condition: service_healthy

  worker:
    build: .
    command: >-
      run --kafka broker:19092 --topic events --label-topic labels --group demo
      --output-topic predictions --metrics-port 9100 --metrics-host 0.0.0.0
    restart: on-failure # the publisher may not have made the topics yet
    stop_grace_period: 30s
    depends_on:
      publisher:
        condition: service_started

volumes:
  topics:
