# shellcheck shell=bash
# The compilers of the device spaces. Source it after setup.sh.

# require_toolchain cuda|hip|emulator|asan: fails only for nvcc, which Debian's main archive lacks.
require_toolchain() {
  case $1 in
    cuda)
      command -v nvcc >/dev/null || PATH=$PATH:/usr/local/cuda/bin
      command -v nvcc >/dev/null
      ;;
    hip) require_packages clang-19 lld-19 clang-tools-19 libamdhip64-dev rocm-device-libs librocprim-dev ;;
    emulator | asan) require_packages libboost-context-dev ;;
  esac
}

# Puts cuobjdump and nvdisasm on PATH. A CUDA toolkit may lack them, and conda-forge has both.
require_disassembler() {
  local prefix=$PWD/build/disassembler
  require_packages python3 binutils
  PATH=$PATH:$prefix/bin
  command -v cuobjdump >/dev/null && command -v nvdisasm >/dev/null && return
  command -v micromamba >/dev/null ||
    die "cuobjdump and nvdisasm were not found; install them from the CUDA toolkit, or micromamba"
  micromamba create -qy -p "$prefix" -c conda-forge cuda-cuobjdump cuda-nvdisasm >/dev/null
}
