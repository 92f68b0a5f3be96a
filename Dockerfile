FROM python:3.14-slim

COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[xmpp]" \
    && mv /source/deploy /deploy && rm -r /source \
    && useradd --uid 10001 --create-home adsum \
    && install -d -o adsum -m 700 /data /secrets && install -d /agents

USER adsum
WORKDIR /data
ENV ADSUM_DATA=/data NUMBA_CACHE_DIR=/data/compiled
EXPOSE 8470
CMD ["adsum", "up", "/agents", "--host", "0.0.0.0", "--behind-proxy"]
