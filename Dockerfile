# docker build -t headtail .                                   the CPU image, with every small model
# docker build -t headtail --build-arg MODEL=news .            another shipped model or a hub id, baked in whole
# docker build -t headtail:cuda --target cuda .                for NVIDIA GPUs
# To bake in a model of your own, put its folder in models/ and give its name.
# docs/install.md shows how to add dictionaries.
ARG MODEL=genia-small

FROM debian:13-slim AS build-cpu
WORKDIR /src
COPY scripts/setup scripts/
RUN scripts/setup --package
COPY . .
RUN scripts/build && cpack --config build/CPackConfig.cmake -B /package

FROM nvidia/cuda:12.9.1-cudnn-devel-ubuntu24.04 AS build-cuda
WORKDIR /src
COPY scripts/setup scripts/
RUN scripts/setup --package
COPY . .
RUN scripts/build -DHEADTAIL_CUDA=ON && cpack --config build/CPackConfig.cmake -B /package

FROM build-cpu AS model
ARG MODEL
RUN build/headtail models pull "$MODEL" --to "/models/$MODEL" && chmod -R a+rX /models

FROM nvidia/cuda:12.9.1-cudnn-runtime-ubuntu24.04 AS cuda
COPY --from=build-cuda /package/*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/*.deb curl && rm -r /tmp/*.deb /var/lib/apt/lists/*
RUN install -d -o 10001 /home/headtail
ARG MODEL
COPY --from=model /models /opt/headtail
USER 10001
ENV HOME=/home/headtail HEADTAIL_MODEL_NAME=/opt/headtail/$MODEL HEADTAIL_HTTP_LISTEN=0.0.0.0:9464 HEADTAIL_MODEL_DEVICE=cuda
EXPOSE 9464
ENTRYPOINT ["headtail"]
CMD ["run"]

FROM debian:13-slim AS cpu
COPY --from=build-cpu /package/*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/*.deb curl && rm -r /tmp/*.deb /var/lib/apt/lists/*
RUN install -d -o 10001 /home/headtail
ARG MODEL
COPY --from=model /models /opt/headtail
USER 10001
ENV HOME=/home/headtail HEADTAIL_MODEL_NAME=/opt/headtail/$MODEL HEADTAIL_HTTP_LISTEN=0.0.0.0:9464
EXPOSE 9464
ENTRYPOINT ["headtail"]
CMD ["run"]
