# From the root of the repository: docker build -f docker/Dockerfile -t eindb .

FROM debian:12 AS build
WORKDIR /src
COPY . .
RUN ./run build \
 && apt-get install -y --no-install-recommends dpkg-dev file \
 && cmake --build build --target package

FROM debian:12-slim
RUN --mount=from=build,source=/src/build,target=/build \
    useradd --system --uid 999 eindb \
 && apt-get update \
 && apt-get install -y --no-install-recommends /build/eindb_*.deb curl \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o eindb /data

USER 999
# The server will not start on this address without EINDB_TOKEN or EINDB_NO_AUTH=true.
ENV EINDB_DATA=/data EINDB_HOST=0.0.0.0 EINDB_PORT=8702
VOLUME /data
EXPOSE 8702
HEALTHCHECK CMD curl -fsSk "http${EINDB_TLS_CERT:+s}://127.0.0.1:$EINDB_PORT/health"
ENTRYPOINT ["eindb"]
CMD ["serve"]
