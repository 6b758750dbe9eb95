"""Usage: build_packages DEB TARBALL FILE...

Lays the files out as under a prefix such as /usr, and packs that twice. The same files give the
same bytes.
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from release.completion import bash_completion, zsh_completion
from release.manual import manual_page
from release.usage import read_usage

SUMMARIES = {
    "dagc": "compile LLVM IR, or launch clang, through the dagd daemon",
    "dagd": "a compiler back end that runs as a daemon",
}
FOLDERS = {
    ".cfg": "share/doc/dagd/deploy",
    ".md": "share/doc/dagd/docs",
    ".proto": "share/doc/dagd/proto",
    ".service": "lib/systemd/system",
}
DPKG_SCRIPTS = ["postinst", "prerm"]
CONTROL = """\
Package: dagd
Version: {version}
Architecture: {architecture}
Maintainer: dagd maintainers
Installed-Size: {kibibytes}
Depends: {depends}
Suggests: clang-22, graphviz
Section: devel
Priority: optional
Description: {summary}
 dagd compiles LLVM IR to x86-64 objects, assembly or NVIDIA PTX. Its client,
 dagc, takes llc's options and is a compiler launcher for clang.
"""


def write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def install_program(program: Path, prefix: Path) -> None:
    name = program.name
    (prefix / "bin").mkdir(parents=True, exist_ok=True)
    subprocess.run(["install", "--strip", program, prefix / "bin"], check=True)
    usage = read_usage(program)
    page = manual_page(usage, SUMMARIES[name], companion=next(iter(SUMMARIES.keys() - {name})))
    write(prefix / f"share/man/man1/{name}.1.gz", gzip.compress(page.encode(), mtime=0))
    write(prefix / f"share/bash-completion/completions/{name}", bash_completion(usage).encode())
    write(prefix / f"share/zsh/vendor-completions/_{name}", zsh_completion(usage).encode())


def install(files: list[Path], prefix: Path) -> None:
    for file in files:
        if file.name in SUMMARIES:
            install_program(file, prefix)
        elif file.name == "README.md":
            write(prefix / "share/doc/dagd/README.md", file.read_bytes())
        elif file.suffix != ".py" and file.name not in DPKG_SCRIPTS:
            write(prefix / FOLDERS[file.suffix] / file.name, file.read_bytes())
    # Outside bin, so that only those who add this folder to PATH get it for LLVM's.
    (prefix / "lib/dagd").mkdir(parents=True)
    (prefix / "lib/dagd/llc").symlink_to("../../bin/dagc")


def dependencies(program: Path, scratch: Path) -> str:
    write(scratch / "debian/control", b"")
    # Debian's libgcc, and not the one that came with the compiler.
    command = ["dpkg-shlibdeps", "-O", "-l/lib/x86_64-linux-gnu", str(program)]
    output = subprocess.check_output(command, cwd=scratch, text=True)
    return output.strip().removeprefix("shlibs:Depends=")


def pack_deb(root: Path, version: str, depends: str, deb: str) -> None:
    control = CONTROL.format(
        version=version,
        architecture=subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip(),
        kibibytes=sum(path.lstat().st_size for path in root.rglob("*") if path.is_file()) // 1024,
        depends=depends,
        summary=SUMMARIES["dagd"].removeprefix("a "),
    )
    write(root / "DEBIAN/control", control.encode())
    for script in DPKG_SCRIPTS:
        subprocess.run(["install", Path(__file__).with_name(script), root / "DEBIAN"], check=True)
    command = ["dpkg-deb", "--root-owner-group", "-Zzstd", "--build", str(root), deb]
    environment = {**os.environ, "SOURCE_DATE_EPOCH": "0"}
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)


def pack_tarball(prefix: Path, depends: str, tarball: str) -> None:
    write(prefix / "share/doc/dagd/DEPENDS", f"{depends}\n".encode())
    # Under /usr/local, zsh looks here.
    shutil.move(prefix / "share/zsh/vendor-completions", prefix / "share/zsh/site-functions")
    fixed = ["--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--numeric-owner"]
    subprocess.run(["tar", *fixed, "-czf", tarball, "-C", prefix.parent, prefix.name], check=True)


def main() -> None:
    deb, tarball, *files = sys.argv[1:]
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        prefix = scratch / "root/usr"
        install([Path(file) for file in files], prefix)
        version = read_usage(prefix / "bin/dagd").version
        (prefix.parent / "DEBIAN").mkdir()  # Tells dpkg-shlibdeps where the package starts.
        depends = dependencies(prefix / "bin/dagd", scratch)
        pack_deb(prefix.parent, version, depends, deb)
        pack_tarball(prefix.rename(scratch / f"dagd-{version}"), depends, tarball)


if __name__ == "__main__":
    main()
