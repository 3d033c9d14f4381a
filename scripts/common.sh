# shellcheck shell=bash
# What the scripts share: installing Debian packages, and building. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${BRAID_BUILD_DIR:-$root/build}

# shellcheck disable=SC2034 # the scripts that source this use it
build_packages=(
    g++ cmake ninja-build pkg-config openmpi-bin libopenmpi-dev libboost-mpi1.81-dev
    libboost-serialization1.81-dev libhdf5-dev libsqlite3-dev libhwloc-dev libopenblas-dev
    libsodium-dev libssl-dev libfmt-dev libtomlplusplus-dev nlohmann-json3-dev zlib1g-dev
    libarchive-dev libpmix-dev libmunge-dev libpam0g-dev libjs-chart.js
    libgtest-dev libgmock-dev
)

# install_missing PACKAGE...: needs root or sudo only if one is missing.
install_missing() {
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Some packages are missing. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# build_targets TARGET...
build_targets() {
    cmake -S "$root" -B "$build" -G Ninja -DBRAID_WERROR=ON --log-level=WARNING >/dev/null
    cmake --build "$build" --parallel "$(nproc)" --target "$@"
}

# Makes $build a build by clang, with AddressSanitizer, UBSan and libFuzzer.
use_sanitized_build() {
    install_missing "${build_packages[@]}" clang-19 libclang-rt-19-dev llvm-19
    build=$build/sanitized
    CC=clang-19 CXX=clang++-19 cmake -S "$root" -B "$build" -G Ninja -DBRAID_SANITIZE=ON \
        --log-level=WARNING >/dev/null
}
