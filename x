#!/usr/bin/env bash
# Development tasks. Each installs what it needs, or prints the command that does.
set -euo pipefail
cd "$(dirname "$0")"

TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/browserskill
TARGET=${CARGO_TARGET_DIR:-$PWD/target}
RELEASE=b09a027
BINDGEN=$(sed -n 's/^wasm-bindgen = "=\(.*\)"/\1/p' Cargo.toml)
PATH=$TOOLS/wasm-runner-$BINDGEN/bin:$PATH:$TOOLS/wasm-pack/bin:$TOOLS/pwsh/bin:$HOME/.cargo/bin

has() { command -v "$1" >/dev/null; }
step() { printf '\n== %s\n' "$*" >&2; }
missing() { printf 'error: %s is missing. Install it with:\n  %s\n' "$1" "$2" >&2; exit 1; }

# Takes Debian packages.
system_install() {
  local command="apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy $*"
  step "installing $*"
  if ! has apt-get; then missing "$*" "your system's package manager (on Debian: sudo apt-get install $*)"
  elif [ "$(id -u)" = 0 ]; then sh -c "$command"
  elif sudo -n true 2>/dev/null; then sudo sh -c "$command"
  else missing "$*" "sudo sh -c '$command'"
  fi
}

# Takes `command:package` pairs.
need_programs() {
  local packages=()
  for pair in "$@"; do has "${pair%%:*}" || packages+=("${pair#*:}"); done
  [ ${#packages[@]} = 0 ] || system_install "${packages[@]}"
}

need_rust() {
  has cargo || missing Rust "rustup, from your system's package manager, then: rustup default stable"
  need_programs cc:build-essential
  [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ] || rustup target add wasm32-unknown-unknown
}

need_node() {
  need_programs node:nodejs npm:npm
  [ "$(node -p 'parseInt(process.versions.node)')" -ge 20 ] || missing "Node 20 or later" "your Node version manager"
  for folder in "$@"; do
    [ "$folder/node_modules/.package-lock.json" -nt "$folder/package-lock.json" ] ||
      (cd "$folder" && npm ci --ignore-scripts --no-audit --no-fund)
  done
}

need_browser() {
  [ -n "${BSK_BROWSER_PATH:-}" ] || [ "$(uname)" != Linux ] || has chromium-browser || has google-chrome ||
    has microsoft-edge || need_programs chromium:chromium
}

need_test_tools() {
  need_rust
  need_node . evals
  need_programs chromium:chromium chromedriver:chromium-driver Xvfb:xvfb openbox:openbox xdotool:xdotool \
    fc-list:fontconfig pip3:python3-pip bwrap:bubblewrap openssl:openssl ffprobe:ffmpeg curl:curl script:bsdutils zsh:zsh
  [ -n "$(fc-list :lang=ko)" ] || system_install fonts-noto-cjk fonts-liberation
}

# Takes a command, and the conda-forge packages that give it.
conda_install() {
  has micromamba || missing "$1" "micromamba create -p $TOOLS/$1 -c conda-forge ${*:2}"
  step "installing ${*:2}"
  micromamba create -qy -p "$TOOLS/$1" -c conda-forge "${@:2}"
}

need_wasm_tools() {
  has wasm-pack || { has micromamba && micromamba create -qy -p "$TOOLS/wasm-pack" -c conda-forge wasm-pack=0.14; } ||
    cargo install wasm-pack --version 0.14 --debug --root "$TOOLS/wasm-pack"
  # The test runner must be of the crate's own version. Without optimisation it takes half a minute to load the tests.
  [ -x "$TOOLS/wasm-runner-$BINDGEN/bin/wasm-bindgen-test-runner" ] ||
    cargo install wasm-bindgen-cli --version "$BINDGEN" --bin wasm-bindgen-test-runner --bin wasm-bindgen \
      --root "$TOOLS/wasm-runner-$BINDGEN" --config profile.release.opt-level=1
}

# Takes `debug` or `release`.
build() {
  step "building ($1)"
  if [ "$1" = release ]; then cargo build --locked --release; else cargo build --locked -p bsk -p xtask; fi
  export BSK_BIN=$TARGET/$1/bsk
}

test_lint() {
  step lint
  { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 || rustup component add rustfmt clippy
  cargo fmt --all --check
  cargo clippy --locked --workspace --all-targets -- -D warnings
  cargo clippy --locked --target wasm32-unknown-unknown -p bsk-ext-wasm --all-targets -- -D warnings
  npx oxlint --deny-warnings
  npx prettier --log-level warn --check .
  npx tsc
  npx tsc --noEmit -p dsh-plugin
}

test_native() {
  step "native tests"
  cargo test --locked --workspace
}

test_wasm() {
  step "WASM tests"
  need_wasm_tools
  wasm-pack test --headless --chrome --mode no-install --chromedriver "$(command -v chromedriver)" ext-wasm --locked
}

# Takes parts of file names, or none for all.
test_browser() {
  has pwsh || conda_install pwsh powershell
  build debug
  export BSK_XTASK=$TARGET/debug/xtask
  step "real-browser tests"
  local files=()
  for part in "${@:-}"; do files+=(tests/*"$part"*.test.js); done
  node --test --test-concurrency=3 --test-timeout=600000 --test-reporter=spec "${files[@]}"
}

# The tests that put the browser under load, at their full size.
test_full() {
  BSK_FULL_SIZE=1 test_browser files headed navigation neighbours path real-pages screens
}

# Takes a commit and perhaps `release`, builds it apart, and sets BSK_RELEASED_BIN.
build_release() {
  local profile=${2:-debug}
  local folder=$TARGET/releases/$1-$profile
  export BSK_RELEASED_BIN=$folder/bsk
  [ ! -x "$BSK_RELEASED_BIN" ] || return 0
  git cat-file -e "$1^{commit}" || missing "commit $1" "git fetch --unshallow"
  step "building $1"
  mkdir -p "$folder/source"
  git archive "$1" | tar -x -C "$folder/source"
  (cd "$folder/source" && CARGO_TARGET_DIR=$folder/source/target cargo build --locked -p bsk ${2:+--release})
  mv "$folder/source/target/$profile/bsk" "$BSK_RELEASED_BIN"
  rm -rf "$folder/source"
}

# Too slow for every run, since it builds the release.
test_upgrade() {
  build_release "$RELEASE"
  build debug
  BSK_RELEASE=$RELEASE node --test --test-timeout=900000 --test-reporter=spec evals/compat/upgrade.test.js
}

# Too slow to install for every run.
test_dsh() {
  [ -x "$TOOLS/dsh-node/bin/pnpm" ] || conda_install dsh-node nodejs=24 pnpm
  PATH=$TOOLS/dsh-node/bin:$PATH
  [ evals/dsh/node_modules/.package-lock.json -nt evals/dsh/package-lock.json ] || (cd evals/dsh && npm ci --no-audit --no-fund)
  build debug
  node --test --test-timeout=600000 --test-reporter=spec evals/dsh/dsh.test.js
}

# The agent hosts are too large to install for every run.
test_hosts() {
  need_node evals/hosts
  build debug
  node --test --test-timeout=600000 --test-reporter=spec evals/hosts/hosts.test.js
}

# Windows and macOS, as far as Linux can tell. Too slow for every run.
test_platforms() {
  local windows=x86_64-pc-windows-gnu ring
  need_programs x86_64-w64-mingw32-gcc:gcc-mingw-w64-x86-64 wine:wine
  # A check links nothing, so ring's C part, which needs Apple's headers, is left out.
  ring=ring_core_$(cargo pkgid ring | sed 's/.*@//; y/./_/')_
  for target in $windows aarch64-apple-darwin; do
    step "lint for $target"
    rustup target add "$target"
    cargo clippy --config "target.aarch64-apple-darwin.$ring.rustc-cfg=[]" --locked -p bsk --target "$target" -- -D warnings
  done
  step "tests under Wine"
  cargo build --locked -p bsk --target $windows
  BSK_BIN=$TARGET/$windows/debug/bsk.exe node --test --test-timeout=600000 --test-reporter=spec evals/wine/wine.test.js
}

case ${1:-} in
  demo)
    need_rust
    need_node .
    need_browser
    build debug
    node evals/demo/run.js
    ;;
  test)
    need_test_tools
    case ${2:-all} in
      all) test_lint; test_native; test_wasm; test_browser ;;
      lint | native | wasm | browser | full | upgrade | dsh | hosts | platforms) "test_$2" "${@:3}" ;;
      *) echo "error: there are no \"$2\" tests; give lint, native, wasm, browser, full, upgrade, dsh, hosts or platforms" >&2; exit 1 ;;
    esac
    ;;
  bench)
    need_test_tools
    need_node evals/bench
    build release
    [[ " $* " != *" --released "* ]] || build_release "$RELEASE" release
    node evals/bench/run.js "${@:2}"
    ;;
  eval)
    need_test_tools
    [[ " $* " != *[\ =]"agent-browser "* ]] || need_node evals/bench
    [[ " $* " =~ \ (--compare|--tool[\ =]agent-browser)\  ]] || build "${PROFILE:-release}"
    node evals/tasks/run.js "${@:2}"
    ;;
  guard | miniwob | soak)
    need_test_tools
    build "${PROFILE:-release}"
    node "evals/$1/run.js" "${@:2}"
    ;;
  record-release)
    need_test_tools
    build_release "${2:?give the commit}"
    BSK_BIN=$BSK_RELEASED_BIN node evals/compat/record.js "$2"
    ;;
  screens | record-facts)
    need_test_tools
    build debug
    node "evals/$1.js"
    ;;
  gen)
    need_rust
    BSK_GENERATE=1 cargo test --locked -p bsk-driver --lib declarations::
    BSK_GENERATE=1 cargo test --locked -p bsk --bin bsk generated::
    ;;
  fmt)
    need_node .
    cargo fmt --all
    npx prettier --log-level warn --write .
    ;;
  *)
    cat <<'USAGE'
./x demo                     build, sign in to a local site, and do a task there through bsk
./x test                     all of the following
./x test lint|native|wasm    lint and type checks; native tests; tests of the engine as WASM
./x test browser [PART...]   the real-browser tests whose file names have these parts
./x test full                apart from those: the tests of load, at their full size
./x test upgrade             apart from those: an upgrade from the latest release, and its parts mixed with today's
./x test dsh                 apart from those: the plugin inside a real DeepSeek Harness
./x test hosts               apart from those: the real Claude Code, Codex and opencode list the MCP server after setup
./x test platforms           apart from those: lint for Windows and macOS, and the Windows program under Wine
./x bench [PART...]          time and tokens (against the peers, or with --released the latest release), headed, scale,
                             long, lists, video, idle, and with --pages FOLDER articles; time and headed take
                             --only ROW, and --trips for each call into the browser
./x eval [TASK...]           the tasks, by their reference solutions or by --agent 'COMMAND'
./x eval --apps [TASK...]    tasks in real apps, by --agent 'COMMAND' or --attend FOLDER; takes --tool agent-browser
./x eval --compare FOLDER... the results of attended runs, by task and tool
./x guard [PART...]          the guard: attacks with and without a scope, its cost on the tasks, and prompts in apps
./x miniwob [KIND...]        MiniWoB++, by scripts that see and act only through bsk
./x soak [faults|memory]     random faults, and a long run of commands; takes --seed, --faults, --commands
./x screens                  pictures of every screen, in each language and theme
./x record-release COMMIT    record what a release declares, does and stores, for the compatibility tests
./x record-facts             record what the probe reports of the pages in core/dom/tests, for its snapshots
./x gen                      write the files that are made from the command catalog and the probe's table
./x fmt                      format all code
USAGE
    [ $# = 0 ]
    ;;
esac
