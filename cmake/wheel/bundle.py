"""Puts GDAL and the other libraries of a conda environment into an unpacked wheel, with their licences.

Usage: bundle.py ENVIRONMENT WHEEL_FOLDER

auditwheel would leave out the C++ library, of which conda-forge's builds need a newer one than most systems
have, and it renames only files. The loader shares C++'s unique symbols among all the libraries of a process,
and prefers any that was loaded globally, as PyTorch's are. So here every symbol gets a new name too.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PREFIX = "hsicov_own_"  # as in Package.cmake
# A process has one unwinder, which the C library also calls.
FROM_THE_SYSTEM = {"libgcc_s.so.1"}
# These two follow auditwheel's policies.
ON_EVERY_SYSTEM = r"ld-linux|lib(c|dl|gcc_s|m|pthread|resolv|rt|stdc\+\+|z)\.so"
GLIBC_BESIDE_GCC = {"11": 34, "12": 35, "13": 39, "14": 39}
DATA = {
    "lib/gdalplugins/drivers.ini": "plugins/drivers.ini",
    "share/gdal": "gdal",
    "share/proj": "proj",
    "ssl/cacert.pem": "cacert.pem",
}


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed(file: Path) -> list[str]:
    return output("patchelf", "--print-needed", file).split()


def symbols(file: Path, which: str) -> list[str]:
    """Each has its version after an @, if it has one. Absolute symbols only name those versions."""
    rows = (line.split() for line in output("nm", "--dynamic", which, file).splitlines())
    return [row[-1] for row in rows if row[-2] != "A"]


def own_name(library: str) -> str:
    return library.replace(".so", "-hsicov.so", 1)


def find_libraries(users: list[Path], folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    waiting = list(users)
    while waiting:
        for name in needed(waiting.pop()):
            if name not in found and name not in FROM_THE_SYSTEM and (folder / name).exists():
                found[name] = (folder / name).resolve()
                waiting.append(found[name])
    return found


def set_apart(files: list[Path], libraries: dict[str, Path], bundle: Path) -> None:
    """Makes the files refer to the bundle's libraries and their symbols by names that nothing else has."""
    names = {name.split("@")[0] for file in libraries.values() for name in symbols(file, "--defined-only")}
    wanted = (name for file in files for name in symbols(file, "--undefined-only"))
    names -= {name.split("@")[0] for name in wanted if re.search("@(GLIBC|GCC)_", name)}
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{name} {PREFIX}{name}\n" for name in sorted(names))
        table.flush()
        for file in files:
            if file.parent == bundle:
                output("patchelf", "--set-soname", file.name, file)
            swaps = [("--replace-needed", name, own_name(name)) for name in needed(file) if name in libraries]
            output("patchelf", *(word for swap in swaps for word in swap), file)
            path = f"$ORIGIN/{os.path.relpath(bundle, file.parent)}:$ORIGIN"
            output("patchelf", "--set-rpath", path, file)
            output("patchelf", "--rename-dynamic-symbols", table.name, file)


def copy_licences(environment: Path, taken: list[Path], folder: Path) -> None:
    unowned = {str(file.relative_to(environment)) for file in taken}
    index = "The wheel has files of these packages of conda-forge, whose recipes name their sources:\n"
    index += "https://github.com/conda-forge. Their files and symbols were renamed.\n\n"
    for record in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if unowned.isdisjoint(package["files"]):
            continue
        unowned -= set(package["files"])
        name, licence = package["name"], package["license"]
        if re.match("A?GPL", licence) and "GCC-exception" not in licence:
            sys.exit(f"{name} is under the {licence}, which would then cover the whole wheel.")
        unpacked = Path(package["extracted_package_dir"])
        texts = [
            place for place in (unpacked / "info/licenses", unpacked / "share/licenses") if place.is_dir()
        ]
        if not texts and licence != "blessing":  # SQLite is in the public domain
            sys.exit(f"{name} comes without the text of its licence.")
        for place in texts:
            shutil.copytree(place, folder / name, dirs_exist_ok=True)
        index += f"{name} {package['version']} {package['build']}: {licence}\n"
    if unowned:
        sys.exit(f"No package owns {', '.join(sorted(unowned))}.")
    (folder / "BUNDLED.txt").write_text(index)


def tag_as_manylinux(native: Path, description: Path) -> None:
    """auditwheel cannot judge this, as it takes the versions of the bundle's C++ library for the system's."""
    files = [native / "hsicov", *native.rglob("*.so*")]
    lacking = {name for file in files for name in needed(file)} - {file.name for file in files}
    if unusual := [name for name in lacking if not re.match(ON_EVERY_SYSTEM, name)]:
        sys.exit(f"Not every system has {', '.join(unusual)}.")
    wanted = " ".join(name for file in files for name in symbols(file, "--undefined-only"))
    glibc = [int(minor) for minor in re.findall(r"@GLIBC_2\.(\d+)", wanted)]
    glibc += (GLIBC_BESIDE_GCC[major] for major in re.findall(r"@GCC_(\d\d)\.", wanted))
    description.write_text(description.read_text().replace("-linux_", f"-manylinux_2_{max(glibc)}_"))


def main(environment: Path, wheel: Path) -> None:
    native = wheel / "hsicov/_native"
    bundle = native / "bundle"
    (bundle / "plugins").mkdir(parents=True)
    parts = [native / name for name in ("hsicov", "libhsicov.so", "hsicov-gdal.so")]
    plugins = sorted(environment.glob("lib/gdalplugins/*.so"))
    libraries = find_libraries(parts + plugins, environment / "lib")

    copies = {bundle / own_name(name): file for name, file in libraries.items()}
    copies |= {bundle / "plugins" / file.name: file for file in plugins}
    for copy, file in copies.items():
        output("strip", "--strip-unneeded", "-o", copy, file)
    set_apart([*parts, *copies], libraries, bundle)

    taken = list(copies.values())
    for source, name in DATA.items():
        place = environment / source
        if place.is_dir():
            shutil.copytree(place, bundle / name)
            taken += (file for file in place.rglob("*") if file.is_file())
        else:
            shutil.copy(place, bundle / name)
            taken.append(place)
    metadata = next(wheel.glob("*.dist-info"))
    copy_licences(environment, taken, metadata / "licenses")
    tag_as_manylinux(native, metadata / "WHEEL")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
