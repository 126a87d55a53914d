# The app and its PostgreSQL. Put the settings in a .env file beside this one: see docs/install.md.
services:
  app:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 40s
    ports:
      - "${CAPER_LISTEN:-127.0.0.1:3000}:3000"
    env_file:
      - path: .env
        required: false
    environment:
      DATABASE_URL: postgresql://caper:${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 24}@database/caper
      CAPER_SECRET: ${CAPER_SECRET:?set it to the output of openssl rand -hex 32}
      CAPER_PUBLIC_URL: ${CAPER_PUBLIC_URL:-http://127.0.0.1:3000}
      PORT: "3000"
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: caper
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=caper"]
      interval: 2s
      retries: 30

volumes:
  database:
