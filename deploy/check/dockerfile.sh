# shellcheck shell=bash disable=SC2154 # check-image sets work, cache and image.
# Docker builds the Dockerfile as it is, but Maven would take most of an hour under emulation. So the stand-in for the base image
# has a shell that does nothing, and holds what the RUN steps left when they ran under bubblewrap.

# import_base FOLDER
import_base() {
  cp -a "$work/files/root"/{bin,lib,lib64,usr} "$1"
  tar --create --directory "$1" . | guest docker import - base >/dev/null
  printf 'FROM base\nSHELL ["/bin/true"]\n' | guest "docker build --quiet --tag $(sed -n 's/^FROM \(.*\) AS build/\1/p' Dockerfile) -" >/dev/null
}

run_steps() {
  local builder=$work/builder step
  debian_root "$builder" apt default-jdk-headless,maven
  mkdir -p "$builder/src" "$builder/root/.m2" "$HOME/.m2"
  # The stand-in reaches its packages as this machine does.
  cp --dereference /etc/resolv.conf /etc/hosts "$builder/etc"
  cp --dereference --recursive --remove-destination /etc/ssl/certs "$builder/etc/ssl"
  while read -r step; do
    say "RUN $step"
    bwrap --bind "$builder" / --proc /proc --dev /dev --bind "$work/base/src" /src --bind "$HOME/.m2" /root/.m2 --chdir /src \
      --clearenv --setenv PATH /usr/sbin:/usr/bin --setenv HOME /root --die-with-parent sh -c "$step" </dev/null >>"$work/steps.log" 2>&1 ||
      fail "the step failed; see $work/steps.log"
  done < <(sed -n 's/^RUN \(--mount=[^ ]* \)\?//p' Dockerfile)
  rm -rf "$builder"
}

# The steps get only what Docker lets through .dockerignore.
export_context() {
  mkdir -p "$work/base"
  git ls-files -z | tar --create --null --files-from - | guest 'mkdir /context && tar --extract --directory /context'
  printf 'FROM scratch\nCOPY . /src\n' | guest docker build --quiet --file - --output - /context | tar --extract --directory "$work/base"
}

build_and_run() {
  mkdir -p "$work/built/src/target/package/image"
  cp -a "$work/base/src/target/package/image"/{root,data} "$work/built/src/target/package/image"
  import_base "$work/built"
  guest docker build --quiet --tag built /context
  local settings='{{with .Config}}{{.User}} {{.WorkingDir}} {{.Volumes}} {{.Env}} {{.ExposedPorts}} {{.Healthcheck}} {{.Entrypoint}} {{.Cmd}}{{end}}'
  diff <(inspect "$image" "$settings") <(inspect built "$settings") || fail "the Dockerfile and settings.json differ"
  say "ok: the Dockerfile's image has the same settings"
  run_gateway built
  local first
  first=$(order 8080 built)
  expect "the Dockerfile's image runs an order" '^HTTP/1.1 201' "$first"
  expect_replay "its replay" "$first" "$(order 8080 built)"
  guest docker rm --force semel >/dev/null
}

check_dockerfile() {
  start_docker
  export_context
  run_steps
  build_and_run
}
