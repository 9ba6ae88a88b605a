#!/bin/sh
# Unpacks Debian's arm64 builds of the libraries that onnxpress and its unit tests need into a
# folder, for cmake/aarch64-linux-gnu.cmake. apt gets a state of its own there, so this needs no
# root and leaves the machine's packages as they are.
#
#     scripts/arm64_sysroot.sh FOLDER
set -eu
mkdir -p "${1:?usage: $0 FOLDER}"
sysroot=$(cd "$1" && pwd)

packages='libc6-dev libstdc++6 libjson-c-dev libcurl4-openssl-dev libssl-dev libutf8proc-dev
libpcre2-dev zlib1g-dev libsndfile1-dev libmpg123-dev libsoxr-dev libjpeg-dev libpng-dev
libcmocka-dev'
stamp=$sysroot/unpacked
[ "$(cat "$stamp" 2>/dev/null)" != "$packages" ] || exit 0

state=$sysroot/apt
mkdir -p "$state/lists/partial" "$state/archives/partial"
: >"$state/status"
arm64_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$state" \
        -o Dir::State::status="$state/status" -o Dir::Cache="$state" -o Debug::NoLocking=1 \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

echo "Unpacking arm64 libraries into $sysroot"
# One source without arm64 fails the update, but need not stop the download.
arm64_apt update || true
# shellcheck disable=SC2086
arm64_apt install --download-only --yes --no-install-recommends $packages

# Packages count on /lib and /usr/lib being one folder.
mkdir -p "$sysroot/usr/lib"
ln -sfn usr/lib "$sysroot/lib"
for package in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$sysroot"
done
rm -rf "$state"

# An absolute link would lead out of the sysroot.
find "$sysroot/usr/lib" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$sysroot$(readlink "$link")" "$link"
done
echo "$packages" >"$stamp"
