# shellcheck shell=sh
# What the launchers do before they start Java. It puts any further flags in front of JAVA_OPTS.

# Otherwise glibc keeps what the JIT compiler has freed, about 15 MiB.
export MALLOC_MMAP_THRESHOLD_="${MALLOC_MMAP_THRESHOLD_:-32000}"

# A serial collection stops every event loop while one thread works, which wastes more the more loops there are.
processors=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
if [ -r /sys/fs/cgroup/cpu.max ] && read -r quota period </sys/fs/cgroup/cpu.max && [ "$quota" != max ]; then
  [ $((quota / period)) -ge "$processors" ] || processors=$((quota / period))
fi
case ${JAVA_OPTS:-} in
  *ActiveProcessorCount=*) processors=${JAVA_OPTS##*ActiveProcessorCount=} && processors=${processors%%[!0-9]*} ;;
esac
# Parallel takes some 10 MiB more, which a small container cannot spare. The files are those of cgroup v2 and v1.
for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
  if [ -r "$file" ] && read -r limit <"$file" && [ "$limit" != max ] && [ "$limit" -lt 1073741824 ]; then processors=1; fi
done
case ${JAVA_OPTS:-} in
  *UseSerialGC*) ;;
  *) [ "${processors:-1}" -lt 4 ] || JAVA_OPTS="-XX:-UseSerialGC -XX:+UseParallelGC -XX:GCTimeRatio=24 ${JAVA_OPTS:-}" ;;
esac
