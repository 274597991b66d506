# EINDB_TOKEN=... docker compose -f docker/compose.yaml up
services:
  eindb:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      EINDB_TOKEN: ${EINDB_TOKEN:?choose a token}
      EINDB_MEMORY: ${EINDB_MEMORY:-4GiB}
    ports:
      - 127.0.0.1:8702:8702
    volumes:
      - data:/data
    restart: unless-stopped
    # Longer than the server's own --drain-timeout.
    stop_grace_period: 40s

volumes:
  data:
