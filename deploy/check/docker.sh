# shellcheck shell=bash disable=SC2154 # check-image sets work, cache and image.
# The image and the Compose file, in a real Docker.

docker_machine=
confined='--read-only --cap-drop ALL --security-opt no-new-privileges'
# Under emulation a start takes a minute, and each probe a second of the only processor.
slow_health='--health-start-period 10m --health-timeout 1m --health-interval 20s'

start_docker() {
  [ -z "$machine_pid" ] || [ "$machine_pid" != "$docker_machine" ] || return 0
  boot
  docker_machine=$machine_pid
  guest 'dockerd </dev/null >/run/dockerd.log 2>&1 &'
  await Docker guest test -S /run/docker.sock
  guest "docker version --format 'Docker {{.Server.Version}}' && docker compose version && docker load --input /work/image.tar"
  guest "docker image inspect --format 'The image has {{.Size}} bytes.' $image"
}

docker_logs() {
  [ -z "$machine_pid" ] || [ "$machine_pid" != "$docker_machine" ] ||
    guest 'docker ps --all --quiet | xargs -r -n 1 docker logs --tail 30' >&2 || true
}

compose() { guest docker compose --progress quiet --file /work/docker-compose.yml --file /work/check/compose.yml "$@"; }
inspect() { guest "docker inspect --format '$2' $1"; }
await_ready() { await "a gateway on port $1" guest "sleep 3; curl --fail http://127.0.0.1:$1/readyz"; }

# order PORT KEY retries as a client should, and prints the last response.
order() {
  guest "curl -sSi -o /run/$2 http://127.0.0.1:$1/orders -H 'Idempotency-Key: $2' -d '{\"ref\":\"$2\"}' --retry 100 --retry-delay 5; cat /run/$2"
}

expect_replay() {
  expect "$1 is marked" '^Idempotent-Replayed: true' "$3"
  [ "${2##*$'\r'}" = "${3##*$'\r'}" ] || fail "$1 has another body: $2 $3"
}

# expect_libraries CONTAINER LIBRARY...
expect_libraries() {
  local maps library
  maps=$(guest docker exec "$1" cat /proc/1/maps)
  for library in "${@:2}"; do
    expect "$library is loaded from the image" "/opt/semel/runtime/lib/lib$library" "$maps"
  done
}

import_redis() {
  if [ ! -f "$cache/redis.tar" ]; then
    debian_root "$cache/redis" extract redis-server,dash,grep
    ln -sfn usr/{bin,lib,lib64} "$cache/redis"
    # Like the official image, it takes connections from other containers without a password.
    printf '#!/bin/sh\nexec /usr/bin/redis-server "$@" --protected-mode no\n' | install -D /dev/stdin "$cache/redis/usr/local/bin/redis-server"
    tar --create --file "$cache/redis.tar" --directory "$cache/redis" --exclude={./usr/share,gconv,perl-base} .
    rm -rf "$cache/redis"
  fi
  guest "docker import --change 'WORKDIR /data' - $(sed -n 's/^ *image: \(redis:.*\)/\1/p' docker-compose.yml)" <"$cache/redis.tar"
}

check_compose() {
  start_docker
  import_redis
  guest "for service in gateway-a gateway-b orders; do docker tag $image semel-\$service; done"
  compose up --no-build --pull never --wait gateway-a gateway-b || fail "the stack did not start"
  compose exec redis redis-cli --version
  local a=semel-gateway-a-1 first
  expect "the image's health check passes" '^healthy \[CMD semel-health\]$' "$(inspect $a '{{.State.Health.Status}} {{.Config.Healthcheck.Test}}')"
  expect "it fails on a closed port, and on an error" '^1 1$' \
    "$(guest "docker exec $a sh -c 'semel-health 1; closed=\$?; semel-health 9901 /missing; echo \$closed \$?' 2>/dev/null")"
  expect "the gateway runs as its own user" '^Uid:\s10001\s10001' "$(guest docker exec $a cat /proc/1/status)"
  expect "its root and /tmp are read-only" 'Read-only file system' "$(guest docker exec $a touch /tmp/file 2>&1 || true)"

  first=$(order 8080 one)
  expect "gateway-a runs an order" '^HTTP/1.1 201' "$first"
  expect_replay "gateway-b's replay" "$first" "$(order 8081 one)"
  expect_libraries $a netty_transport_native_epoll lz4-java

  # The backend is frozen until the gateway has begun to stop, so the request is in flight at the signal.
  guest docker pause semel-orders-1 >/dev/null
  order 8080 two >"$work/drained" &
  local client=$!
  await "the request to be sent" guest "curl --silent http://127.0.0.1:9901/metrics | grep -E '^semel_target_in_flight.* 1'"
  compose stop gateway-a &
  local stop=$!
  await "the drain" guest "! curl --fail http://127.0.0.1:9901/readyz"
  guest docker unpause semel-orders-1 >/dev/null
  wait $client $stop
  expect "a request in flight outlasts the signal" '^HTTP/1.1 201' "$(cat "$work/drained")"
  expect "the gateway stopped by itself, within its grace period" '^0 30$' "$(inspect $a '{{.State.ExitCode}} {{.Config.StopTimeout}}')"
  expect_replay "the drained request's replay" "$(cat "$work/drained")" "$(order 8081 two)"
  expect "the backend ran each order once" '"orders":2\}' "$(guest curl --silent http://127.0.0.1:8081/orders)"
  compose down --volumes
}

# run_gateway DOCKER_ARGUMENTS runs one on the embedded store, with its file at the image's usual path, in front of nginx.
run_gateway() {
  guest "[ -f /run/backend.pid ] || nginx -p /run -c /work/check/nginx.conf"
  guest "docker run --detach --pull never --name semel --network host --volume /work/check/etc:/etc/semel:ro $confined $slow_health $*" >/dev/null
  await_ready 9901
}

check_volume() {
  start_docker
  local first
  run_gateway --volume keys:/var/lib/semel --tmpfs /tmp:noexec "$image"
  first=$(order 8080 kept)
  expect "a gateway on the embedded store runs an order" '^HTTP/1.1 201' "$first"
  expect_libraries semel netty_transport_native_epoll lz4-java sqlitejdbc
  guest docker rm --force semel >/dev/null
  run_gateway --volume keys:/var/lib/semel "$image"
  expect_replay "the next container's replay" "$first" "$(order 8080 kept)"
  expect "semel keys works in the container" 'completed' "$(guest docker exec semel semel keys show kept)"
  guest docker rm --force semel >/dev/null
}
