# The image that bin/package builds, for those who have Docker and no JDK, or are not on Debian or Ubuntu.
FROM maven:3.9.16-eclipse-temurin-17 AS build
RUN apt-get update && apt-get install --yes --no-install-recommends binutils
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.m2 bin/package

FROM scratch
COPY --from=build /src/target/package/image/root /
COPY --from=build --chown=10001:10001 /src/target/package/image/data/var/lib /var/lib

# The same as deploy/docker/settings.json; deploy/check-image compares them.
# The user is a number, so that Kubernetes can see that it is not root.
USER 10001:10001
WORKDIR /var/lib/semel
VOLUME /var/lib/semel
ENV PATH=/usr/local/bin:/usr/bin:/opt/semel/runtime/bin
ENV LANG=C.UTF-8 SEMEL_ALL_INTERFACES=true SEMEL_DEFAULT_CONFIG=/etc/semel/semel.yaml
EXPOSE 8080 9901
HEALTHCHECK --interval=5s --timeout=3s --start-period=30s CMD ["semel-health"]
ENTRYPOINT ["semel"]
CMD ["run"]
