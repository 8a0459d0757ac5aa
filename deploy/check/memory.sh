# shellcheck shell=bash disable=SC2154 # check-image sets work and image.
# Memory under load: few connections, many, and then more bytes in flight than the gateway may hold.

loads=("48 1024" "1000 1024" "200 1048576")

# run_loads RUNNER SECONDS PORT SCRIPT REPORT
run_loads() {
  local load result
  for load in "${loads[@]}"; do
    result=$($1 wrk --threads 1 --connections "${load% *}" --duration "$2" --timeout "$2" --script "$4" "http://127.0.0.1:$3" -- "${load#* }" | tail -n 1)
    expect "${load% *} connections, bodies of ${load#* } bytes: $result; $($5)" 'created [1-9][0-9]+, .* other 0$' "$result"
  done
}

peak() { awk '/^VmHWM/ { peak = $2 } /^RssFile/ { printf "peak %d MiB, of which files %d", peak / 1024, $2 / 1024 }'; }
container_peak() { guest docker exec semel cat /proc/1/status | peak; }
process_peak() { peak <"/proc/$gateway_pid/status"; }

check_limit() {
  start_docker
  run_gateway --memory 256m "$image"
  expect "the kernel enforces 256 MiB" '^268435456$' "$(guest docker exec semel cat /sys/fs/cgroup/memory.max)"
  run_loads guest 40 8080 /work/check/load.lua container_peak
  expect "the gateway still runs an order" '^HTTP/1.1 201' "$(order 8080 after)"
  expect "nothing was killed for memory" '^oom_kill 0$' "$(guest docker exec semel cat /sys/fs/cgroup/memory.events)"
  guest docker rm --force semel >/dev/null
}

# Emulation is too slow to fill the heap or busy the compiler. So this runs the image's files at full speed, outside the machine.
# There is no cgroup: Java is told the limit, and the peak is compared with it, less the mapped files that a kernel would evict.
check_resident() {
  power_off
  local limit=${LIMIT_MIB:-256} redis_port admin_port store resident files helpers=()
  redis_port=$(free_port) admin_port=$(free_port)
  sed "s|:9000|:$backend_port|; s|/run/|$work/|" deploy/check/nginx.conf >"$work/nginx.conf"
  nginx -p "$work" -c nginx.conf -g 'daemon off; master_process off;' &
  helpers+=($!)
  redis-server --bind 127.0.0.1 --port "$redis_port" --save '' --dir "$work" >"$work/redis.log" &
  helpers+=($!)
  for store in "redis://127.0.0.1:$redis_port" keys; do
    say "store $store, limit $limit MiB"
    sandboxed env "JAVA_OPTS=-XX:MaxRAM=${limit}m -XX:ActiveProcessorCount=2" \
      semel run --upstream "http://127.0.0.1:$backend_port" --store "$store" \
      --listen "127.0.0.1:$gateway_port" --admin "127.0.0.1:$admin_port" >/dev/null 2>>"$work/resident.log" &
    local sandbox=$!
    await "the gateway" curl --fail "http://127.0.0.1:$admin_port/readyz"
    gateway_pid=$(pgrep --parent $sandbox)
    run_loads command 15 "$gateway_port" deploy/check/load.lua process_peak
    read -r _ resident _ _ _ _ files <<<"$(process_peak)"
    ((resident - files < limit)) || fail "the gateway passed $limit MiB"
    end $sandbox
  done
  end "${helpers[@]}"
}
