#!/bin/sh
# Installs what a make target lacks: system packages with apt, Python packages into .venv.
# Where there is no apt, it says what is missing instead.
#
#     scripts/setup.sh runtime|test|sanitize|lint|wheel|deb|release
set -eu
cd "$(dirname "$0")/.."

python=${PYTHON:-python3}
packages=
descriptions=

has() { command -v "$1"; }
has_library() { pkg-config --exists "$1"; }
has_header() { echo "#include <$1>" | ${CC:-cc} -E -x c -; }

links() {
    program=$(mktemp)
    echo 'int main(void) { return 0; }' | "$@" -x c - -o "$program" && result=0 || result=1
    rm -f "$program"
    return $result
}

# need DESCRIPTION PACKAGES PROBE...
# Probing for the thing itself, and not for its package, respects what was installed another way.
# In PACKAGES, a|b means b on the releases that have no a.
need() {
    description=$1 names=$2
    shift 2
    if ! "$@" >/dev/null 2>&1; then
        packages="$packages $names"
        descriptions="$descriptions  $description (Debian: $names)\n"
    fi
}

# Other versions format and warn differently, so 14 is used wherever it can be had.
need_llvm_tool() {
    if apt-cache policy "$1-14" 2>/dev/null | grep -q 'Candidate: [0-9]'; then
        need "$1 14" "$1-14" has "$1-14"
    else
        need "$1" "$1-14|$1" has "$1"
    fi
}

need_to_build() {
    need 'a C compiler' 'gcc libc6-dev' has_header stdio.h
    need 'CMake 3.16 or later' cmake has cmake
    need pkg-config pkg-config has pkg-config
    need json-c libjson-c-dev has_library json-c
    need libcurl 'libcurl4-openssl-dev ca-certificates' has_library libcurl
    need "OpenSSL's libcrypto" libssl-dev has_library libcrypto
    need utf8proc libutf8proc-dev has_library libutf8proc
    need PCRE2 libpcre2-dev has_library libpcre2-8
    need zlib zlib1g-dev has_library zlib
    need libsndfile libsndfile1-dev has_library sndfile
    need mpg123 libmpg123-dev has_library libmpg123
    need soxr libsoxr-dev has_library soxr
    need libjpeg-turbo libjpeg-dev has_library libjpeg
    need libpng libpng-dev has_library libpng
    need 'Python 3.10 or later, with venv' 'python3 python3-venv' "$python" -c 'import ensurepip'
}

need_to_test() {
    need_to_build
    need cmocka libcmocka-dev has_library cmocka
    [ "$(uname)" != Linux ] ||
        need "glibc's locale sources" locales test -f /usr/share/i18n/locales/tr_TR
    need SIMDe libsimde-dev has_header simde/simde-arch.h
}

need_to_make_deb() {
    need dpkg-shlibdeps dpkg-dev has dpkg-shlibdeps
    need file file has file
}

# The first of a|b that apt can install.
choose() {
    for name in $(echo "$1" | tr '|' ' '); do
        apt-cache policy "$name" | grep -q 'Candidate: [0-9]' && break
    done
    echo "$name"
}

give_up() {
    printf "%s Please install these, then run make again:\n$descriptions" "$1" >&2
    exit 1
}

install_system_packages() {
    [ -n "$packages" ] || return 0
    has apt-get >/dev/null || give_up 'This system has no apt.'
    sudo=
    if [ "$(id -u)" != 0 ]; then
        has sudo >/dev/null || give_up 'Installing packages needs root, and there is no sudo.'
        sudo=sudo
    fi
    echo "Installing with apt:$packages"
    # One dead source among several fails the update, but need not stop the installation.
    $sudo apt-get update -qq || true
    set --
    for choices in $packages; do
        set -- "$@" "$(choose "$choices")"
    done
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends --no-remove "$@" >/dev/null
}

# The stamp holds the requirements that were last installed, so a repeat needs no network.
install_python_packages() {
    stamp=.venv/$1.installed
    if ! .venv/bin/python -c 'import pip' 2>/dev/null; then
        "$python" -m venv --clear .venv
    fi
    if ! cat requirements/*.txt | cmp -s - "$stamp"; then
        echo "Installing requirements/$1.txt into .venv"
        .venv/bin/python -m pip install --quiet --no-compile -r "requirements/$1.txt"
        cat requirements/*.txt >"$stamp"
    fi
}

requirements=${1:-}
case $requirements in
runtime) need_to_build ;;
test) need_to_test ;;
sanitize)
    need_to_test
    need Clang clang has clang
    need "Clang's sanitizers" 'libclang-rt-dev|clang' links clang -fsanitize=address,undefined
    need llvm-symbolizer llvm has llvm-symbolizer
    requirements=test
    ;;
wheel) need_to_build ;;
deb)
    need_to_build
    need_to_make_deb
    install_system_packages
    exit
    ;;
release)
    need_to_test
    need 'a C++ compiler' g++ has c++
    need git git has git
    need "OpenSSL's program" openssl has openssl
    need_to_make_deb
    if [ "$(uname -m)" = x86_64 ] && has apt-get >/dev/null; then
        need 'a cross compiler' 'gcc-aarch64-linux-gnu libc6-dev-arm64-cross' \
            links aarch64-linux-gnu-gcc
        need qemu-user qemu-user has qemu-aarch64
    fi
    ;;
lint)
    need_to_test
    need_llvm_tool clang-format
    need_llvm_tool clang-tidy
    ;;
*)
    echo "usage: $0 runtime|test|sanitize|lint|wheel|deb|release" >&2
    exit 2
    ;;
esac
install_system_packages
install_python_packages "$requirements"
