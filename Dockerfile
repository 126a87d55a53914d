# The app of a team's deployment. Workers run on developers' machines, where the workspaces are.
ARG NODE_IMAGE=node:22-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build -- cli app

FROM ${NODE_IMAGE}
WORKDIR /opt/caper
COPY --from=build /source/package.json ./
COPY --from=build /source/bin bin
COPY --from=build /source/dist dist
COPY --from=build /source/prisma/migrations prisma/migrations
RUN ln -s /opt/caper/bin/caper /usr/local/bin/caper && install -d -m 700 -o 1000 -g 1000 /var/lib/caper
ENV CAPER_HOME=/var/lib/caper CAPER_HOST=0.0.0.0 PORT=3000
USER 1000:1000
EXPOSE 3000
HEALTHCHECK --interval=10s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/api/health?scope=app`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
CMD ["caper", "server"]
