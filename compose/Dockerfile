FROM python:3.12-slim AS build
ARG EXTRAS=mcp,otel
COPY . /source
RUN python -m venv /opt/blackboard && /opt/blackboard/bin/pip install --no-cache-dir "/source[${EXTRAS}]"

FROM python:3.12-slim
RUN useradd --system --uid 10001 --create-home --home-dir /data blackboard
COPY --from=build /opt/blackboard /opt/blackboard
ENV PATH=/opt/blackboard/bin:$PATH BLACKBOARD_DATA=/data/blackboard PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 7477
CMD ["blackboard", "serve", "--host", "0.0.0.0"]
