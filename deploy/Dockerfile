# From the repository's root:  docker build --file deploy/Dockerfile --tag ostraca:0.1.0 .
# BASE may be any image with glibc and a python3 of 3.14 or later that has venv.
ARG BASE=python:3.14-slim

FROM ${BASE} AS runtime
# "generic" is the architecture's baseline, so the kernels run on any CPU, not only the builder's.
ENV PATH=/opt/ostraca/bin:$PATH \
    OSTRACA_CACHE=/opt/ostraca/cache \
    NUMBA_CPU_NAME=generic

FROM runtime AS build
COPY . /source
# Bytecode is matched by hash, since a layer may not keep the times of its files.
RUN python3 -m venv /opt/ostraca \
 && pip install --no-cache-dir --no-compile /source \
 && pip uninstall --yes pip setuptools \
 && rm -rf /opt/ostraca/lib/*/site-packages/numba/tests \
 && find /opt/ostraca/lib/*/site-packages/numpy -name tests -prune -exec rm -r {} + \
 && python -m compileall -qf -j0 --invalidation-mode unchecked-hash /opt/ostraca/lib
RUN python -c "from ostraca import Client; Client.local().create_index('compile')" \
 && chmod -R a+rX /opt/ostraca

FROM runtime
COPY --from=build /opt/ostraca /opt/ostraca
# Group 0 is what a container gets when it is run under some other user id.
RUN install -d -o 10001 -g 0 -m 0770 /data
USER 10001:10001
WORKDIR /data
EXPOSE 7400 7401 7410
HEALTHCHECK --interval=15s --timeout=10s --start-period=5m CMD ["ostraca", "health"]
ENTRYPOINT ["ostraca"]
CMD ["--help"]
