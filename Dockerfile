FROM python:3.11-slim AS build
COPY . /source
RUN python3 -m venv /opt/chanvault \
    && /opt/chanvault/bin/pip install --no-cache-dir --constraint /source/requirements.lock '/source[parquet,s3]'

FROM python:3.11-slim
COPY --from=build /opt/chanvault /opt/chanvault
RUN useradd --uid 1000 --user-group --no-create-home --home-dir /data chanvault \
    && install -d -o chanvault -g chanvault /data
ENV PATH=/opt/chanvault/bin:$PATH
USER 1000:1000
# It holds archive/, the exports, and chanvault.toml if there is one.
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=1m --timeout=30s --start-period=1m CMD ["chanvault", "status", "--check"]
ENTRYPOINT ["chanvault"]
CMD ["run", "--wait"]
