# shellcheck shell=bash
# Sourced by the other scripts. For Debian 12, and Ubuntu 22.04 or later.

libraries=(libconfig-dev libdeflate-dev libgdal-dev liblapacke-dev libmatio-dev libopenblas-dev zlib1g-dev)
# pip fetches the methane table, and cpack needs dpkg-dev and file.
build_packages=(cmake dpkg-dev file g++ gcc make pkg-config python3-pip "${libraries[@]}")

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of hsicov's own needs and of the named packages that are missing.
install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "No apt here, so nothing is installed. This needs the likes of: ${build_packages[*]} $*" >&2
        return
    fi
    local package missing=()
    for package in "${build_packages[@]}" "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == ?i* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    as_root apt-get -q update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qy --no-install-recommends install "${missing[@]}"
}

# The build works without the table, and `hsicov plume` then says how to get it.
get_methane_table() {
    scripts/get-methane-table "$1" || echo "The methane table could not be fetched, so plume will need --absorption." >&2
}
