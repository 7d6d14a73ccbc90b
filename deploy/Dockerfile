# One image for all six services. From the root of the repository:
#   docker build --file deploy/Dockerfile --tag edgewise:0.1.0 .

# PyMaxflow has no wheel for Arm, and only this larger base has the compiler to build one.
FROM python:3.11-bookworm AS wheels
RUN --mount=type=bind,target=/src --mount=type=cache,target=/root/.cache \
    sh /src/deploy/image/wheels.sh /src /wheels

FROM python:3.11-slim-bookworm
# The heaviest profile that it serves: `deep` leaves out 0.6 GB of networks.
ARG PROFILE=full
RUN --mount=type=bind,target=/src --mount=type=cache,target=/root/.cache \
    --mount=type=bind,from=wheels,source=/wheels,target=/wheels \
    sh /src/deploy/image/build.sh /src /wheels /opt/edgewise
RUN install --directory --owner 10001 --group 10001 /data

ENV PATH=/opt/edgewise/bin:$PATH
ENV EDGEWISE_DATA=/data
USER 10001:10001
ENTRYPOINT ["edgewise"]
CMD ["--help"]
