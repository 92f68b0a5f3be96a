FROM debian:bookworm-slim

# The user is the nodes' own, to read the same secrets.
RUN apt-get update \
    && apt-get install -y --no-install-recommends prosody openssl \
    && rm -r /var/lib/apt/lists \
    && useradd --uid 10001 adsum \
    && install -d -o adsum -m 700 /data /secrets

USER adsum
ENV PROSODY_CONFIG=/deploy/prosody.cfg.lua
