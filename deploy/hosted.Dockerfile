# A hosted worker, for a virtual machine. Build it in a folder that has the tarball from `npm pack`; see docs/hosted.md.
# The base needs Node, npm, bash and git. Add your agent and your project's tools in an image on top of this one.
ARG BASE_IMAGE=node:22-bookworm
FROM ${BASE_IMAGE}
COPY caper-*.tgz /tmp/
RUN npm install --global --no-audit --no-fund /tmp/caper-*.tgz && rm /tmp/caper-*.tgz
# CAPER_HOME must be on a disk that can hold overlays, so mount a volume at /data.
ENV CAPER_HOME=/data/caper CAPER_RUNTIME=local
WORKDIR /data
ENTRYPOINT ["caper", "enrol", "--"]
CMD []
