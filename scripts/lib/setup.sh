# shellcheck shell=bash
# Set-up shared by the scripts. Sourcing it moves to the root of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

# What any build of Cohort needs, and what the test preset needs, as Debian packages.
build_packages=(g++ cmake ninja-build libhwloc-dev libhwy-dev)
# shellcheck disable=SC2034
test_packages=("${build_packages[@]}" libgtest-dev libgmock-dev libboost-context-dev
  gdb libmpfr-dev llvm-dev python3 spin openmpi-bin libopenmpi-dev)
# shellcheck disable=SC2034
lint_packages=("${test_packages[@]}" clang-format-19 clang-tidy-19 libomp-dev shellcheck git
  libbenchmark-dev libtbb-dev valgrind)

# Ninja's own default is two more jobs than cores, which only costs memory here.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# targets_of FOLDER: lists the targets of a build that Ninja makes.
targets_of() {
  ninja -C "$1" -t targets all | sed -n '/^cmake_/d; s/^\([a-z_]*\): phony$/\1/p'
}

# choose_stages 'NAME...' ARGUMENT...: sets `stages` to the arguments, or to every name if there are
# none. Any other argument shows the comment at the top of the script.
choose_stages() {
  local known=$1 stage
  shift
  stages=("${@,,}")
  (($#)) || read -ra stages <<<"$known"
  for stage in "${stages[@]}"; do
    [[ " $known " == *" $stage "* ]] && continue
    sed -n '2,/^[^#]/s/^# //p' "scripts/${0##*/}"
    [[ $stage == -h || $stage == --help ]]
    exit
  done
}

# Whether what a Debian package provides can be found on a system without dpkg.
provided() {
  local header
  case $1 in
    g++) command -v "${CXX:-c++}" >/dev/null; return ;;
    ninja-build) command -v ninja >/dev/null; return ;;
    openmpi-bin) command -v mpiexec >/dev/null; return ;;
    libopenmpi-dev) command -v mpicxx >/dev/null; return ;;
    llvm-dev) command -v llvm-config >/dev/null; return ;;
    libhwloc-dev) header=hwloc.h ;;
    libhwy-dev) header=hwy/base.h ;;
    libmpfr-dev) header=mpfr.h ;;
    libgtest-dev) header=gtest/gtest.h ;;
    libgmock-dev) header=gmock/gmock.h ;;
    libbenchmark-dev) header=benchmark/benchmark.h ;;
    libboost-context-dev) header=boost/context/fiber.hpp ;;
    *) command -v "$1" >/dev/null; return ;;
  esac
  "${CXX:-c++}" -x c++ -E -include "$header" /dev/null >/dev/null 2>&1
}

# Debian has no mdspan. conda-forge's goes where cmake/mdspan.cmake looks, and Cohort builds without.
require_mdspan() {
  [[ -e build/mdspan/include/experimental/mdspan ]] ||
    micromamba create -qy --no-deps -p "$PWD/build/mdspan" -c conda-forge mdspan=0.6.0 >/dev/null ||
    echo "micromamba did not install mdspan; carrying on with any that CMake finds, or none" >&2
}

# require_packages PACKAGE...: on Debian and Ubuntu, installs those that are missing. Elsewhere it
# names them and carries on, since CMake may still find them through CMAKE_PREFIX_PATH.
require_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    for package; do provided "$package" || missing+=("$package"); done
    ((${#missing[@]} == 0)) ||
      echo "Not found; install your system's equivalent of these Debian packages: ${missing[*]}" >&2
    return 0
  fi

  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      die "packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing missing packages: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || echo "apt-get update failed; using the lists at hand" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >/dev/null ||
    die "could not install: ${missing[*]}"
}
