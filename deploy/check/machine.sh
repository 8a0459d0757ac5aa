# shellcheck shell=bash disable=SC2154 # check-image sets work, cache and the ports.
# A Debian virtual machine with Docker, under software emulation. It can reach one port of the host's loopback, and nothing else.

suite=trixie
machine_pid=

# debian_root FOLDER VARIANT PACKAGES, from the mirror that this machine's apt uses.
debian_root() {
  local mirror
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [ -n "$mirror" ] || fail "apt knows no Debian mirror; run apt-get update"
  rm -rf "$1"
  mmdebstrap --quiet --variant="$2" --include="$3" --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/locale/*' \
    "$suite" "$1" "$mirror"
}

build_machine() {
  [ ! -f "$cache/root.img" ] || return 0
  say "building the virtual machine"
  local root=$cache/root
  debian_root "$root" essential \
    linux-image-cloud-amd64,tiny-initramfs,kmod,mount,iproute2,dropbear-bin,docker.io,docker-cli,docker-compose,docker-buildx,curl,wrk,nginx
  bwrap --bind "$root" / --proc /proc --dev /dev mktirfs -o /initrd --include-modules=virtio_pci,virtio_blk,ext4 "$(ls "$root/usr/lib/modules")"
  cp "$root"/boot/vmlinuz-* "$cache/kernel"
  cp "$root/initrd" "$cache/initrd"
  rm -f "$cache"/key*
  ssh-keygen -q -t ed25519 -N '' -f "$cache/key"
  install -D -m 600 "$cache/key.pub" "$root/root/.ssh/authorized_keys"
  chroot "$root" dropbearkey -t ed25519 -f /host-key >/dev/null
  : >"$root/etc/resolv.conf"
  echo '127.0.0.1 localhost' >"$root/etc/hosts"
  mkdir "$root/work" "$root/data"
  install -m 755 deploy/check/init "$root/init"
  mke2fs -q -t ext4 -d "$root" "$cache/root.new" 4G >/dev/null
  mv "$cache/root.new" "$cache/root.img"
  rm -rf "$root"
}

guest() {
  ssh -F /dev/null -i "$cache/key" -p "$ssh_port" -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR \
    -o BatchMode=yes -o ControlMaster=auto -o ControlPath="$work/ssh" -o ControlPersist=yes root@127.0.0.1 "$@"
}

# boot [QEMU_ARGUMENT...] starts from the same root every time, with $work/files at /work.
boot() {
  build_machine
  [ -f "$work/files.img" ] || mke2fs -q -t ext4 -d "$work/files" "$work/files.img" 1G >/dev/null
  power_off
  rm -f "$work/ssh"
  : >"$work/console.log"
  local network=user,restrict=on,ipv6=off,model=virtio-net-pci
  network+=",hostfwd=tcp:127.0.0.1:$ssh_port-:22,hostfwd=tcp:127.0.0.1:$gateway_port-:8080"
  network+=",guestfwd=tcp:10.0.2.100:9000-cmd:socat - TCP:127.0.0.1:$backend_port"
  qemu-system-x86_64 -accel tcg -smp 1 -m 2G -nodefaults -display none -no-reboot -serial "file:$work/console.log" \
    -kernel "$cache/kernel" -initrd "$cache/initrd" \
    -append 'root=/dev/vda rw init=/init console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests' \
    -drive "file=$cache/root.img,format=raw,if=virtio,snapshot=on" -drive "file=$work/files.img,format=raw,if=virtio,readonly=on" \
    -device virtio-rng-pci -nic "$network" "$@" </dev/null 2>>"$work/qemu.log" &
  machine_pid=$!
  await "the machine to boot" grep -q booted "$work/console.log"
  guest true
}

power_off() {
  [ -z "$machine_pid" ] || end "$machine_pid"
  machine_pid=
}
