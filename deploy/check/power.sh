# shellcheck shell=bash disable=SC2154 # check-image sets work and the ports.
# Cuts the machine's power while a gateway on the embedded store is under load. The backend is outside the machine.

cuts=${CUTS:-20}
keys_per_cut=100

traffic() { python3 deploy/check/traffic.py "$work" "$@"; }
reached() { [ "$(wc -l <"$work/reached")" -ge "$1" ]; }

# power_on [MOUNT_OPTIONS]. Killing qemu alone would keep every write that had left the guest. So the disk is nbdkit's, which
# holds writes in a cache until they are flushed, as a real one does.
power_on() {
  rm -f "$work/disk.socket"
  nbdkit --foreground --unix "$work/disk.socket" --filter=cache file "$work/disk.img" cache=writeback cache-min-block-size=4K \
    2>>"$work/nbdkit.log" &
  disk_pid=$!
  await "the disk" test -S "$work/disk.socket"
  boot -drive "file=nbd+unix:///?socket=$work/disk.socket,format=raw,if=virtio"
  # Without Docker, with the quick compiler alone and with its classes archived, each start takes a fraction of the time.
  guest sh -es "${1:-defaults}" >>"$work/gateway.log" 2>&1 <<'GUEST' &
mount -o "$1" /dev/vdc /work/root/var/lib/semel
mount --bind /proc /work/root/proc
mount --bind /dev /work/root/dev
export JAVA_OPTS='-XX:TieredStopAtLevel=1 -XX:SharedArchiveFile=/opt/classes.jsa' SEMEL_ALL_INTERFACES=true HOME=/var/lib/semel
echo '{ warmup: 0s, accessLog: false }' >/dev/semel.yaml
exec chroot --userspec=10001:10001 /work/root /usr/local/bin/semel run --config /dev/semel.yaml \
  --upstream http://10.0.2.100:9000 --store /var/lib/semel/keys
GUEST
  await "the gateway" curl --fail --max-time 2 "http://127.0.0.1:$gateway_port/ready"
}

# load_and_cut ROUND
load_and_cut() {
  local enough=$(($(wc -l <"$work/reached") + keys_per_cut))
  traffic load "$gateway_port" "$1" &
  local load_pid=$!
  await "$keys_per_cut keys to reach the backend" reached $enough
  sleep "0.$((RANDOM % 10))"
  kill -0 $load_pid || fail "the load ended before the cut"
  kill -STOP "$machine_pid"
  end "$disk_pid"
  power_off
  wait $load_pid
}

archive_classes() {
  (sandboxed java @/opt/semel/lib/jvm.options -XX:ArchiveClassesAtExit=classes.jsa -cp /opt/semel/lib/semel.jar \
    dev.semel.server.cli.ClassArchiveTraining) >"$work/training.log" 2>&1
  install -m 644 "$work/volume/classes.jsa" "$work/files/root/opt"
  rm -f "$work/files.img"
}

check_power() {
  archive_classes
  mke2fs -q -t ext4 -E root_owner=10001:10001,lazy_itable_init=0,lazy_journal_init=0 "$work/disk.img" 256M >/dev/null
  : >"$work/reached"
  python3 deploy/check/traffic.py "$work" backend "$backend_port" &
  local backend_pid=$! round result

  power_on
  for ((round = 1; round <= cuts; round++)); do
    load_and_cut $round
    if ((round < cuts)); then power_on; else power_on nobarrier; fi
    result=$(traffic repeat "$gateway_port" "$round-" $keys_per_cut) || fail "cut $round: $result"
    say "ok: cut $round: $result"
  done
  result=$(traffic repeat "$gateway_port" '' $((cuts * keys_per_cut))) || fail "all cuts: $result"
  say "ok: all $cuts cuts: $result"
  [[ $result != *" unknown 0,"* ]] || fail "no cut caught a request in flight"

  # In the last boot, fsync writes to the disk but does not flush its cache. So this cut must lose keys.
  load_and_cut control
  power_on
  result=$(traffic repeat "$gateway_port" control- $keys_per_cut) && fail "the control lost nothing: $result"
  expect "the control, with no flushes, fails the same check: $result" 'ran again [1-9]' "$result"
  power_off
  end "$disk_pid" $backend_pid
}
