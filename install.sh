#!/bin/sh
# Installs bsk on Linux or macOS. It reads BSK_INSTALL_DIR, BSK_VERSION and BSK_RELEASE_URL.
# All is in functions, so a download that is cut short runs nothing.

fail() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

fetch() {
  case $1 in
    http://127.0.0.1[:/]* | http://localhost[:/]*) curl -fsSL --noproxy '*' -o "$2" "$1" ;;
    *) curl -fsSL --proto '=https' -o "$2" "$1" ;;
  esac || fail "cannot download $1" 'check the network and BSK_VERSION; nothing was changed'
}

platform() {
  case $(uname -s) in
    Linux) system=linux ;;
    Darwin) system=darwin ;;
    *) fail "there is no build for $(uname -s)" 'on Windows, use install.ps1; elsewhere, install with cargo' ;;
  esac
  case $(uname -m) in
    x86_64 | amd64) echo "$system-x64" ;;
    aarch64 | arm64) echo "$system-arm64" ;;
    *) fail "there is no build for $(uname -m)" 'install with cargo' ;;
  esac
}

main() {
  set -eu
  releases=${BSK_RELEASE_URL:-@RELEASE_URL@}
  case $releases in
    @*) fail 'this copy of the script has no release address' 'set BSK_RELEASE_URL, or install with cargo as the README says' ;;
  esac
  command -v curl >/dev/null || fail 'curl is missing' "install it with your system's package manager"
  from=${releases%/}/latest/download
  [ -z "${BSK_VERSION:-}" ] || from=${releases%/}/download/v${BSK_VERSION#v}
  archive=bsk-$(platform).tar.gz
  folder=${BSK_INSTALL_DIR:-$HOME/.local/bin}
  # Beside the program, so that one rename puts it in place.
  { mkdir -p "$folder" && folder=$(cd "$folder" && pwd) && work=$(mktemp -d "$folder/.bsk-XXXXXX"); } ||
    fail "cannot write to $folder" 'set BSK_INSTALL_DIR to a folder of your own'
  trap 'rm -rf "$work"' EXIT
  trap 'exit 2' INT TERM

  fetch "$from/SHA256SUMS" "$work/sums"
  fetch "$from/$archive" "$work/archive"
  sum=$(sha256sum <"$work/archive" 2>/dev/null || shasum -a 256 <"$work/archive")
  grep -q "^${sum%% *}  $archive\$" "$work/sums" || fail "$archive does not have the release's checksum" 'try again; nothing was changed'
  tar -xzf "$work/archive" -C "$work" bsk
  version=$("$work/bsk" --version </dev/null) || fail 'the downloaded program does not start here' 'install with cargo; nothing was changed'
  next='bsk setup'
  [ ! -e "$folder/bsk" ] || next='bsk daemon restart'
  mv -f "$work/bsk" "$folder/bsk"

  printf 'Installed %s as %s\n' "$version" "$folder/bsk"
  case :$PATH: in
    *:"$folder":*) ;;
    *) printf 'That folder is not on your PATH. Add this line to the profile of your shell:\n  export PATH="%s:%s"\n' "$folder" "\$PATH" ;;
  esac
  echo 'An agent that is already running keeps its old PATH: restart it, or give it the full path above.'
  echo "Next: $next"
}

main "$@"
