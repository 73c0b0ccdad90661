FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/turnwire \
    && /opt/turnwire/bin/pip install --no-cache-dir "/source[postgres]"

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin turnwire \
    && install -d -o turnwire -g turnwire -m 700 /data
COPY --from=build /opt/turnwire /opt/turnwire
ENV PATH=/opt/turnwire/bin:$PATH TURNWIRE_DATA=/data
USER 10001
VOLUME /data
EXPOSE 7411 7412
HEALTHCHECK CMD ["python", "-c", "import socket; socket.create_connection(('127.0.0.1', 7411), 3)"]
# It refuses to start until it is given --tls-cert and --tls-key, or --insecure.
ENTRYPOINT ["turnwire", "serve", "--listen", "0.0.0.0:7411", "--metrics", "0.0.0.0:7412"]
