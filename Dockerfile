FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/turnwire \
    && /opt/turnwire/bin/pip install --no-cache-dir "/source[postgres]"

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin turnwire \
    && install -d -o turnwire -g turnwire -m 700 /data
COPY --from=build /opt/turnwire /opt/turnwire
ENV PATH=/opt/turnwire/bin:$PATH TURNWIRE_DATA=/data
# The server listens here too, so that the health check needs no certificate.
# Unlike /tmp, this folder can be written when the root file system is read-only.
ENV TURNWIRE_HEALTH_SOCKET=/dev/shm/turnwire.sock
USER 10001
VOLUME /data
EXPOSE 7411 7412
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s \
    CMD ["python", "-m", "turnwire_services.health_check"]
# It refuses to start until it is given --tls-cert and --tls-key, or --insecure.
ENTRYPOINT ["turnwire", "serve", "--listen", "0.0.0.0:7411", "--metrics", "0.0.0.0:7412"]
