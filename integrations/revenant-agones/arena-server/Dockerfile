# Build from the root of the repository:
#   docker build -f integrations/revenant-agones/arena-server/Dockerfile -t arena-server:0.1.0 .
FROM rust:1.95-slim-bookworm AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends libprotobuf-dev protobuf-compiler \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /revenant
COPY . .
RUN cargo build --release --locked --manifest-path integrations/Cargo.toml -p arena-server

FROM debian:bookworm-slim
COPY --from=build /revenant/integrations/target/release/arena-server /usr/local/bin/
USER 65532:65532
EXPOSE 7654/udp
# With no shell in between, SIGTERM reaches the server.
ENTRYPOINT ["arena-server", "--listen", "0.0.0.0:7654"]
