"""The packages that are measured, and the source files in them. Releases are cached in benchmarks/.cache/."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

from hashline_tools.syntax.languages import Language, language_of

CACHE = Path(__file__).parents[1] / ".cache" / "syntax"
MAX_BYTES = 512 * 1024
SKIPPED_FOLDERS = {"dist", "build", "build-module", "build-types"}
# pip asks a source release for its metadata, and wandb would compile its Go and Rust to answer.
BUILD_OPTIONS = {"WANDB_BUILD_UNIVERSAL": "true", "WANDB_BUILD_SKIP_GPU_STATS": "true"}

# The rules were written against these.
DEVELOPMENT = {
    ("apt", "dracut-core"): "bookworm",
    ("apt", "git-extras"): "bookworm",
    ("apt", "luarocks"): "bookworm",
    ("apt", "nmap-common"): "bookworm",
    ("apt", "prosody"): "bookworm",
    ("npm", "@hydro-sdk/hydro-sdk"): "0.0.1-nightly.464",
    ("npm", "@tanstack/react-router"): "1.100.0 1.120.3",
    ("npm", "@wordpress/block-library"): "9.22.0 9.32.0",
    ("npm", "bats"): "1.5.0 1.9.0 1.13.0",
    ("npm", "buefy"): "0.9.20 0.9.29 3.1.0",
    ("npm", "carbon-components-svelte"): "0.80.0 0.89.4",
    ("npm", "edge-js"): "19.3.0 26.1.0",
    ("npm", "element-ui"): "2.13.0 2.15.14",
    ("npm", "expo-modules-core"): "1.11.0 2.0.0",
    ("npm", "node-sass"): "4.14.1 9.0.0",
    ("npm", "react-native"): "0.76.0 0.78.0",
    ("npm", "rxjs"): "7.5.6 7.8.2",
    ("pip", "ansible-core"): "2.15.0 2.16.0",
    ("pip", "dask-kubernetes"): "2023.10.0 2024.9.0",
    ("pip", "flet-charts"): "1.0.5",
    ("pip", "libcst"): "1.1.0 1.4.0",
    ("pip", "pillow"): "10.0.0 11.0.0",
    ("pip", "psutil"): "5.9.0 5.9.5 6.0.0 7.0.0",
    ("pip", "pydantic"): "2.8.0 2.9.0 2.10.0",
    ("pip", "pythondata-cpu-vexriscv"): "1.0.1.post407",
    ("pip", "pythonnet"): "3.0.1 3.0.3 3.0.5",
    ("pip", "sphinx"): "7.0.0 8.1.3",
    ("pip", "wandb"): "0.19.0 0.19.6",
}
# And never against these.
HELD_OUT = {
    ("apt source", "keepass2"): "bookworm",
    ("apt source", "leveldb"): "bookworm",
    ("apt source", "ninja-build"): "bookworm",
    ("apt source", "scala-parser-combinators"): "bookworm",
    ("apt source", "scala-xml"): "bookworm",
    ("apt", "composer"): "bookworm",
    ("apt", "dracut-core"): "bookworm",
    ("apt", "etckeeper"): "bookworm",
    ("apt", "golang-github-gin-gonic-gin-dev"): "bookworm",
    ("apt", "golang-github-prometheus-client-golang-dev"): "bookworm",
    ("apt", "initramfs-tools-core"): "bookworm",
    ("apt", "lua-ldoc"): "bookworm",
    ("apt", "lua-penlight"): "bookworm",
    ("apt", "lxc-templates"): "bookworm",
    ("apt", "ruby-activerecord"): "bookworm",
    ("npm", "@capacitor/android"): "5.0.0 7.0.0",
    ("npm", "@sanity/ui"): "2.0.0 2.10.4",
    ("npm", "@temporalio/core-bridge"): "1.9.0 1.11.0",
    ("npm", "expo-updates"): "0.24.0 0.26.12",
    ("npm", "jp.keijiro.osc-jack"): "2.0.0",
    ("npm", "preact"): "10.15.0 10.25.0",
    ("npm", "primevue"): "3.47.0 4.2.0",
    ("npm", "ra-ui-materialui"): "4.16.0 5.4.0",
    ("npm", "sveltestrap"): "5.0.6 5.11.3",
    ("pip", "django"): "4.2 5.1",
    ("pip", "flet-camera"): "1.0.5",
    ("pip", "flet-code-editor"): "1.0.5",
    ("pip", "flet-datatable2"): "1.0.5",
    ("pip", "flet-map"): "1.0.5",
    ("pip", "flet-video"): "1.0.5",
    ("pip", "flet-webview"): "1.0.5",
    ("pip", "molecule"): "6.0.0 24.12.0",
    ("pip", "nbconvert"): "7.16.4",
    ("pip", "psycopg2"): "2.9.5 2.9.10",
}


def fetch(client: str, package: str, version: str) -> Path:
    """The release as a tar archive. For apt, `version` names a Debian release."""
    folder = CACHE / f"{package.replace('/', '-')}-{version}"
    if not folder.exists():
        partial = folder.with_name(f"{folder.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        arguments = {
            "apt": ["download", "-qq", f"{package}/{version}"],
            "apt source": ["source", "-qq", "--download-only", f"{package}/{version}"],
            "npm": ["pack", "--silent", "--ignore-scripts", f"{package}@{version}"],
            "pip": ["download", "--quiet", "--no-deps", "--no-binary", package, f"{package}=={version}"],
        }[client]
        program = client.split()[0]
        command = [shutil.which(program) or program, *arguments]
        subprocess.run(command, cwd=partial, check=True, stdout=subprocess.DEVNULL, env=os.environ | BUILD_OPTIONS)
        for deb in list(partial.glob("*.deb")):
            deb.with_suffix(".tar").write_bytes(subprocess.check_output(["dpkg-deb", "--fsys-tarfile", deb]))
            deb.unlink()
        for packaging in [*partial.glob("*.dsc"), *partial.glob("*.debian.*")]:
            packaging.unlink()
        partial.rename(folder)
    return next(folder.iterdir())


def sources(archive: Path) -> dict[str, tuple[Language, bytes]]:
    found = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            path = member.name.partition("/")[2]
            if member.isfile() and member.size <= MAX_BYTES and SKIPPED_FOLDERS.isdisjoint(path.split("/")):
                text = tar.extractfile(member).read().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
                if language := language_of(path, text.partition(b"\n")[0]):
                    found[path] = language, text
    return found


def skipped(text: bytes) -> bool:
    """Flow is not JavaScript, and nobody edits minified files."""
    return b"@flow" in text or max(map(len, text.split(b"\n"))) > 2000
