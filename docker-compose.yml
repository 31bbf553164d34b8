# docker compose up --scale solver=2 --scale judge=2
#
# Settings come from the shell or from .env (see .env.example), and none is required.
#
# Who can come in: without TRIPOS_API_KEY, every user of this machine can read and delete runs and
# spend on your models. With it, only those who hold the key.

x-service: &service
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  pids_limit: 1024
  logging:
    driver: json-file
    options: { max-size: 20m, max-file: "3" }

x-environment: &environment
  TRIPOS_REDIS_URL: redis://:${REDIS_PASSWORD:-}@redis:6379
  TRIPOS_LEASE_SECONDS:
  TRIPOS_LOG_FORMAT:
  TRIPOS_LOG_LEVEL:
  TRIPOS_MODEL:
  TRIPOS_JUDGE_MODEL:

# Keys and addresses of models go to the workers alone.
x-worker-environment: &worker-environment
  <<: *environment
  TRIPOS_CONCURRENCY:
  TRIPOS_REQUESTS_PER_MINUTE:
  TRIPOS_ONLY_MODELS:
  TRIPOS_API:
  TRIPOS_STREAM:
  TRIPOS_BATCH:
  # It may be missing. The workers read it again whenever it changes.
  TRIPOS_CONFIG_FILE: /config/OAI_CONFIG_LIST
  ANTHROPIC_API_KEY:
  ANTHROPIC_BASE_URL:
  OAI_CONFIG_LIST:
  OPENAI_API_BASE:
  OPENAI_API_KEY:
  OPENAI_API_VERSION:
  OPENAI_BASE_URL:
  OPENAI_ORG_ID:
  OPENAI_PROJECT_ID:
  AZURE_OPENAI_AD_TOKEN:
  AZURE_OPENAI_API_KEY:
  AZURE_OPENAI_ENDPOINT:
  TRIPOS_SANDBOX: ${TRIPOS_SANDBOX:-docker}
  TRIPOS_SANDBOX_IMAGE: ${TRIPOS_SANDBOX_IMAGE:-tripos-sandbox:compose}
  TRIPOS_SANDBOX_MEMORY_MB:
  TRIPOS_SANDBOX_POOL:
  TRIPOS_SANDBOX_RUNTIME:
  TRIPOS_LEAN_PROJECT: ${TRIPOS_LEAN_PROJECT:+/opt/lean-project}
  TRIPOS_LEAN_MEMORY_MB:
  TRIPOS_LEAN_TIMEOUT:

x-worker: &worker
  <<: *service
  mem_limit: 4g
  # The local sandbox's processes, and the threads of strategies that block, all count.
  pids_limit: 8192
  extra_hosts: ["host.docker.internal:host-gateway"]
  # Time for the chats in flight to finish. An idle worker stops at once.
  stop_grace_period: 10m
  # For entrypoint.sh alone: they are gone once it has dropped root.
  cap_add: [SETGID, SETUID]
  volumes:
    # The solver runs a model's code in sibling containers, and the judge runs checkers there.
    - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    # A folder, because a file that is mounted alone stays as it was when an editor replaces it.
    - ${TRIPOS_CONFIG_DIR:-./config}:/config:ro
    # Lean and a Lake project, which the workers lend to their sandboxes. Both may be empty.
    - ${TRIPOS_LEAN_DIR:-lean}:/opt/lean:ro
    - ${TRIPOS_LEAN_PROJECT:-lean}:/opt/lean-project:ro
  tmpfs: ["/tmp:exec"]
  depends_on:
    redis: { condition: service_healthy }
    sandbox: { condition: service_completed_successfully }

services:
  redis:
    <<: *service
    image: redis:7
    user: redis
    command: >-
      redis-server --appendonly yes --save "" --protected-mode no
      --requirepass "${REDIS_PASSWORD:-}"
    volumes: ["queue:/data"]
    healthcheck:
      test: redis-cli ping | grep -qE "PONG|NOAUTH"
      interval: 2s
      start_period: 30s

  api:
    <<: *service
    build: { context: ., dockerfile: services/api/Dockerfile }
    init: true
    # The API reads the same variable, and with no key refuses any address but a loopback one.
    ports: ["${TRIPOS_PUBLISH_HOST:-127.0.0.1}:${TRIPOS_PUBLISH_PORT:-8000}:8000"]
    environment:
      <<: *environment
      TRIPOS_PUBLISH_HOST: ${TRIPOS_PUBLISH_HOST:-127.0.0.1}
      TRIPOS_API_KEY:
      TRIPOS_DATABASE_URL:
      HF_ENDPOINT:
      HF_TOKEN:
    volumes: ["results:/data"]
    tmpfs: ["/tmp"]
    depends_on:
      redis: { condition: service_healthy }

  solver:
    <<: *worker
    build: { context: ., dockerfile: services/solver/Dockerfile }
    environment:
      <<: *worker-environment
      # Such as mine=/config/mine.py:solve
      TRIPOS_SOLVERS:

  judge:
    <<: *worker
    build: { context: ., dockerfile: services/judge/Dockerfile }
    environment:
      <<: *worker-environment
      # Such as mine=/config/mine.py:check
      TRIPOS_GRADERS:

  # Only builds the image in which the workers run untrusted code, and exits.
  sandbox:
    <<: *service
    build: shared/tripos/sandbox/image
    image: tripos-sandbox:compose
    pull_policy: build
    network_mode: none
    restart: "no"

  # With `--profile lean`: installs Lean in a volume, once, and exits. The workers need no restart.
  lean:
    profiles: [lean]
    image: mambaorg/micromamba:2
    user: root
    restart: "no"
    volumes: ["lean:/opt/lean"]
    environment:
      VERSION: ${TRIPOS_LEAN_VERSION:-4.33}
    # The link comes last, so that no worker finds a Lean that is half installed.
    entrypoint: [bash, -ec]
    command:
      - |
        cd /opt/lean
        if [ "$$(readlink bin)" != "$$VERSION/bin" ]; then
          micromamba create --yes --prefix "$$PWD/$$VERSION" --channel conda-forge "lean4=$$VERSION"
          micromamba clean --all --force-pkgs-dirs --yes
          ln -sfn "$$VERSION/bin" bin
        fi

volumes:
  lean:
  queue:
  results:
