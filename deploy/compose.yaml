# Bitween with PostgreSQL and RabbitMQ. docs/installing.md shows how to make the .env beside this file.
name: bitween

services:
  bitween:
    build: ..
    environment:
      BITWEEN_DB: postgres://bitween:${POSTGRES_PASSWORD:?set it in .env}@postgres/bitween
      BITWEEN_SECRET_KEY: ${BITWEEN_SECRET_KEY:?set it in .env}
      BITWEEN_ADMIN_TOKEN: ${BITWEEN_ADMIN_TOKEN:?set it in .env}
      # The default, the host's name, changes with each new container.
      BITWEEN_NODE: bitween-1
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["bitween:/data"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Bitween drains for up to 30 seconds.
    stop_grace_period: 40s
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
      rabbitmq: {condition: service_started}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: bitween
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the server that makes the database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bitween]
      interval: 5s
      start_period: 60s
    stop_grace_period: 40s
    restart: unless-stopped

  rabbitmq:
    image: rabbitmq:4-management
    # RabbitMQ keeps its queues under the host's name.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: bitween
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:5672:5672", "127.0.0.1:15672:15672"]
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    stop_grace_period: 40s
    restart: unless-stopped

volumes:
  bitween:
  postgres:
  rabbitmq:
