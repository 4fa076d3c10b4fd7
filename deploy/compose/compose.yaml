# The bot in Socket Mode, and Redis with AOF persistence. See docs/install.md for .env and secrets/.
name: argo-why

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 512m

services:
  bot:
    <<: *confined
    build: ../..
    depends_on:
      redis: {condition: service_healthy}
    env_file: .env
    environment:
      ARGOCD_SERVER: ${ARGOCD_SERVER:?put it in deploy/compose/.env}
      ARGOCD_AUTH_TOKEN_FILE: /run/secrets/argocd-token
      SLACK_BOT_TOKEN_FILE: /run/secrets/slack-bot-token
      SLACK_APP_TOKEN_FILE: /run/secrets/slack-app-token
      REDIS_URL: redis://redis:6379/0
      REDIS_PASSWORD_FILE: /run/secrets/redis-password
    secrets: [argocd-token, slack-bot-token, slack-app-token, redis-password]
    volumes:
      # For the files that .env names: ARGO_WHY_CONFIG, ARGOCD_CA_FILE and KUBECONFIG.
      - ./config:/etc/argo-why:ro
      # Git tokens and keys, as for GITHUB_TOKEN_FILE=/run/git-secrets/github-token in .env.
      - ./secrets/git:/run/git-secrets:ro
      # The bot keeps it within ARGO_WHY_GIT_CACHE_SIZE. It stays empty unless the config has `git`.
      - git-cache:/var/cache/argo-why
    tmpfs: [/tmp]
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 3000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
      start_period: 30s

  redis:
    <<: *confined
    image: docker.io/library/redis:7.4-alpine
    user: redis
    entrypoint: [sh, /start-redis.sh]
    command: [--dir, /data, --maxmemory, 256mb]
    environment:
      REDIS_PASSWORD_FILE: /run/secrets/redis-password
    secrets: [redis-password]
    volumes: ["redis:/data", "../chart/files/start-redis.sh:/start-redis.sh:ro"]
    healthcheck:
      # Exits with 0 once Redis responds, even with an authentication error.
      test: [CMD, redis-cli, ping]
      interval: 2s

secrets:
  argocd-token: {file: secrets/argocd-token}
  slack-bot-token: {file: secrets/slack-bot-token}
  slack-app-token: {file: secrets/slack-app-token}
  redis-password: {file: secrets/redis-password}

volumes:
  git-cache:
  redis:
