# Any image with Python 3.11 or newer and pip will do. One without apt-get needs its own git to read Git.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
RUN python -m venv --without-pip /opt/argo-why
COPY deploy/requirements.txt ./
RUN python -m pip --python /opt/argo-why/bin/python install --require-hashes --only-binary :all: -r requirements.txt
COPY . ./
RUN python -m pip --python /opt/argo-why/bin/python install --no-deps .

FROM ${BASE_IMAGE}
RUN if ! git --version && command -v apt-get; then \
      apt-get update && apt-get install --yes --no-install-recommends git ca-certificates && rm -rf /var/lib/apt/lists; \
    fi
# Writable for any user, since OpenShift assigns its own.
RUN mkdir -p -m 1777 /var/cache/argo-why
COPY --from=build /opt/argo-why /opt/argo-why
ENV PATH=/opt/argo-why/bin:$PATH PYTHONUNBUFFERED=1 ARGO_WHY_LOG_FORMAT=json ARGO_WHY_LISTEN=:3000 \
    ARGO_WHY_GIT_CACHE=/var/cache/argo-why/git
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 3000
ENTRYPOINT ["argo-why"]
CMD ["serve"]
