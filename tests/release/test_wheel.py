"""The wheel and `pip install git+…`, each in a new environment outside the checkout."""

import os
import re
import shutil
import ssl
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from installing import CASE, VERSION, bare_environment, check_program, execute, output_of

import tiny
from conftest import ROOT
from hub_server import Hub

# What manylinux lets a wheel take from the system, as far as this one does.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|pthread|rt|resolv|z|gcc_s))\.so")
BINARIES = ("bin/onnxpress", "lib/libonnxpress.so")


def install(requirement, folder):
    execute(sys.executable, "-m", "venv", folder)
    execute(folder / "bin/pip", "install", "--no-compile", requirement, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    execute(sys.executable, ROOT / "scripts/build_wheel.py", folder)
    (path,) = folder.iterdir()
    return path


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("from wheel"))


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """Of the last commit."""
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    commit = output_of("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    return install(f"git+{ROOT.as_uri()}@{commit}", tmp_path_factory.mktemp("from git"))


@pytest.fixture(params=["from_wheel", "from_git"])
def environment(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def package(from_wheel):
    return next(from_wheel.glob("lib/python*/site-packages/onnxpress"))


def loaded_libraries(binary):
    listing = output_of("ldd", binary, env=bare_environment(binary.parent))
    assert "not found" not in listing
    paths = re.findall(r"(?:=> |^\t)(/.*) \(0x", listing, re.MULTILINE)
    return [Path(os.path.normpath(path)) for path in paths]


def test_command(environment, checkpoint, tmp_path):
    check_program(environment / "bin/onnxpress", checkpoint, tmp_path)


def test_package(environment, converted, tmp_path):
    row = tiny.answers(CASE)[0]
    code = "import onnxpress, sys; print(onnxpress.version())\n"
    code += "print(onnxpress.load(sys.argv[1])(sys.argv[2]).label)"
    command = [environment / "bin/python", "-c", code, converted(CASE, "-p", "fp32")]
    printed = output_of(
        *command, row["input"]["text"], env=bare_environment(tmp_path), cwd=tmp_path
    )
    assert printed.split() == [VERSION, row["output"]["label"]]


def test_name_and_requirements(wheel):
    assert wheel.name.startswith(f"onnxpress-{VERSION}-py3-none-manylinux")
    with zipfile.ZipFile(wheel) as archive:
        metadata = archive.read(f"onnxpress-{VERSION}.dist-info/METADATA").decode()
        assert "onnxpress/py.typed" in archive.namelist()
    assert set(re.findall(r"Requires-Dist: ([\w-]+)", metadata)) == {"numpy", "onnxruntime"}


@pytest.mark.parametrize("binary", BINARIES)
def test_carries_its_libraries(package, binary):
    paths = loaded_libraries(package / binary)
    carried = [path for path in paths if path.parent.name == "onnxpress.libs"]
    assert any(path.name.startswith("libcurl") for path in carried)
    assert not [
        path for path in paths if path not in carried and not SYSTEM_LIBRARY.match(path.name)
    ]


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="licences are taken from Debian's files")
def test_carries_their_licences(package):
    folder = package.parent / f"onnxpress-{VERSION}.dist-info/licenses/carried"
    # A package with several libraries has one notice, so each is looked for among the files.
    packages = [notice.stem for notice in folder.glob("*.txt")]
    architecture = output_of("dpkg", "--print-architecture").strip()
    listed = output_of("dpkg", "--listfiles", *(f"{name}:{architecture}" for name in packages))
    files = {os.path.basename(path) for path in listed.split()}
    for library in (package.parent / "onnxpress.libs").iterdir():
        assert re.sub(r"-[0-9a-f]{8}\.", ".", library.name) in files
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in (folder / "LGPL-2.1").read_text()


# Other distributions


def make_certificate(folder):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    more = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    execute(*request.split(), *more)
    return certificate, key


@pytest.fixture(scope="module")
def hub(checkpoint, tmp_path_factory):
    certificate, key = make_certificate(tmp_path_factory.mktemp("tls"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Hub(tls) as server:
        server.publish("acme/tiny", {p.name: p.read_bytes() for p in checkpoint(CASE).iterdir()})
        server.certificate = certificate
        yield server


class BareSystem:
    """A root folder with the wheel's files, the C library and zlib, and nothing else."""

    def __init__(self, root, package, hub):
        self.root, self.hub = root, hub
        self.enter = [shutil.which("unshare"), "--map-root-user", f"--root={root}"]
        for name in ("onnxpress", "onnxpress.libs"):
            shutil.copytree(package.parent / name, root / name)
        for path in loaded_libraries(package / "bin/onnxpress"):
            if SYSTEM_LIBRARY.match(path.name):
                self.put(path, path)

    def put(self, source, path):
        target = self.root / Path(path).relative_to("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)

    def convert(self, status=0, **env):
        # Without /proc, the loader takes the program's folder from this variable.
        env |= {"HOME": "/", "HF_ENDPOINT": self.hub.url, "LD_ORIGIN_PATH": "/onnxpress/bin"}
        command = ["/onnxpress/bin/onnxpress", "convert", "acme/tiny", "-o", "/out", "--quick"]
        result = execute(*self.enter, *command, env=env, status=status)
        assert (self.root / "out/onnx/model.onnx").exists() == (status == 0)
        return result


@pytest.fixture
def system(package, hub, tmp_path):
    if subprocess.run("unshare --map-root-user true", shell=True, check=False).returncode:
        pytest.skip("this system does not allow user namespaces")
    return BareSystem(tmp_path / "root", package, hub)


@pytest.mark.parametrize(
    "bundle",
    [
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem",
        "/etc/ssl/cert.pem",
    ],
)
def test_finds_the_systems_certificates(system, hub, bundle):
    system.put(hub.certificate, bundle)
    system.convert()


def test_no_certificates_trusts_nobody(system):
    assert "SSL_CERT_FILE" in system.convert(status=1).stderr


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_variables_win(system, hub, tmp_path, variable):
    system.put(hub.certificate, "/etc/ssl/cert.pem")
    system.put(make_certificate(tmp_path)[0], "/other.pem")
    assert "cannot verify" in system.convert(status=1, **{variable: "/other.pem"}).stderr


def test_a_folder_of_certificates_is_enough(system, hub):
    name = output_of("openssl", "x509", "-hash", "-noout", "-in", hub.certificate).strip()
    system.put(hub.certificate, f"/trusted/{name}.0")
    system.convert(SSL_CERT_DIR="/trusted")
