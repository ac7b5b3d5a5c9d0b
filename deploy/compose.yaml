# PostgreSQL, S3-compatible storage, the API and two workers. docs/how-to/deploy.md says how to start it.

x-cutline: &cutline
  image: cutline:local
  env_file: .env
  environment:
    CUTLINE_DATABASE_URL: postgresql://cutline:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/cutline
    CUTLINE_STORAGE_URL: s3://cutline/media
    CUTLINE_LINKS__PUBLIC_URL: ${PUBLIC_URL:-http://127.0.0.1:8000}
    CUTLINE_DELIVERY__PUBLIC_URL: ${PUBLIC_URL:-http://127.0.0.1:8000}
    AWS_ENDPOINT_URL: http://storage:8333
    AWS_REGION: us-east-1
    AWS_ACCESS_KEY_ID: cutline
    AWS_SECRET_ACCESS_KEY: ${STORAGE_SECRET:?Set it in .env}
  volumes:
    - ./cutline.toml:/etc/cutline/cutline.toml:ro
    - models:/var/cache/cutline
  depends_on:
    postgres:
      condition: service_healthy
    bucket:
      condition: service_completed_successfully
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 45s # Above shutdown_seconds, with time to hand jobs back.

services:
  api:
    <<: *cutline
    command: [serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    ports:
      - 127.0.0.1:8000:8000 # Plain HTTP, for a proxy on this machine.
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import http.client
          server = http.client.HTTPConnection("127.0.0.1", 8000)
          server.request("GET", "/readyz")
          raise SystemExit(server.getresponse().status != 200)
      interval: 10s
      timeout: 8s
      start_period: 60s

  worker:
    <<: *cutline
    command: [worker, --slots, "${WORKER_SLOTS:-2}"]
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=300] # About 30 for each process of Cutline.
    environment:
      POSTGRES_USER: cutline
      POSTGRES_DB: cutline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cutline]
      interval: 2s
      retries: 60
    shm_size: 256mb
    restart: unless-stopped

  storage:
    image: chrislusf/seaweedfs:4.48
    command:
      - server
      - -dir=/data
      - -s3
      # Its other servers ask for no key, so they stay on loopback, which is also the same in a new container.
      - -ip=127.0.0.1
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0 # Two catalogue servers that would listen beside S3.
      - -s3.port.lance=0
      - -volume.max=0 # It may fill its disk, rather than stop at eight volumes.
      - -master.volumeSizeLimitMB=1024
      - -master.telemetry=false # Or it reports its size to its makers each day.
    environment:
      AWS_ACCESS_KEY_ID: cutline
      AWS_SECRET_ACCESS_KEY: ${STORAGE_SECRET:?Set it in .env}
    volumes:
      - media:/data
    restart: unless-stopped
    stop_grace_period: 30s # It waits 10 s before it begins to stop, which is all that Docker would allow.

  # Waits for the storage, makes the bucket if there is none, and exits.
  bucket:
    <<: *cutline
    build: ..
    entrypoint: [python, -c]
    command:
      - |
        import boto3, botocore.config
        patient = botocore.config.Config(retries={"mode": "standard", "max_attempts": 12})
        s3 = boto3.client("s3", config=patient)
        if "cutline" not in [bucket["Name"] for bucket in s3.list_buckets().get("Buckets", [])]:
            s3.create_bucket(Bucket="cutline")
    depends_on: [storage]
    restart: "no"

volumes:
  database:
  media:
  models:
