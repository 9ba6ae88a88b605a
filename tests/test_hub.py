"""The hub client, through the program, against servers on loopback."""

import fcntl
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from hub_server import Cdn, Hub, Reply, etag_of

MODEL = "acme/tiny"
WEIGHTS = "model.safetensors"
TOKEN = "hf_madeUpForTests"
AT_ONCE = {"Retry-After": 0}


class User:
    """Someone with an empty home folder and none of this process's settings for the hub."""

    def __init__(self, program, home, endpoint):
        self.program, self.home = program, home
        inherited = (
            "HF_",
            "HUGGING",
            "TRANSFORMERS_",
            "XDG_",
            "SSL_CERT",
            "CURL_CA",
            "REQUESTS_CA",
        )
        self.env = {
            name: None
            for name in os.environ
            if name.startswith(inherited) or name.lower().endswith("_proxy")
        }
        self.env |= {"HOME": home, "HF_ENDPOINT": endpoint}
        self.cache = home / ".cache/huggingface/hub"
        self.folder = self.cache / "models--acme--tiny"
        self.output = home / "out"

    def arguments(self, name=MODEL):
        return "convert", name, "-o", self.output, "--quick"

    def convert(self, name=MODEL, status=0, **env):
        shutil.rmtree(self.output, ignore_errors=True)
        result = self.program(*self.arguments(name), env=self.env | env, status=status)
        for secret in (TOKEN, "signed-secret"):
            assert secret not in result.stdout + result.stderr
        return result

    def fails(self, *parts, name=MODEL, **env):
        """Expects one message and one hint that hold `parts`, and no output."""
        message = self.convert(name, status=1, **env).stderr
        assert len(message.splitlines()) == 2, message
        for part in parts:
            assert str(part) in message
        assert not list(self.output.rglob("*.onnx"))

    def start(self):
        command = [self.program.path, *self.arguments()]
        env = self.program.environment(self.env)
        return subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def python(self, code, **env):
        """Runs code that uses huggingface_hub, as `hub`, and gives what it printed."""
        env = self.program.environment(self.env | {"HF_HUB_DISABLE_TELEMETRY": 1} | env)
        command = [sys.executable, "-c", f"import huggingface_hub as hub\n{code}"]
        result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return result.stdout.split()

    def snapshot(self, revision="main"):
        return self.folder / "snapshots" / (self.folder / "refs" / revision).read_text()

    def weights(self):
        return (self.snapshot() / WEIGHTS).read_bytes()

    def blob(self, files):
        return self.folder / "blobs" / etag_of(WEIGHTS, files[WEIGHTS])

    def part(self, files):
        return self.blob(files).with_suffix(".incomplete")

    def config(self):
        return json.loads((self.output / "config.json").read_text())


@pytest.fixture
def files(checkpoint):
    folder = checkpoint("bert-text-classification")
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


@pytest.fixture
def hub(files):
    with Hub() as server:
        server.commit = server.publish(MODEL, files)
        yield server


@pytest.fixture
def cdn(hub):
    with Cdn() as server:
        hub.cdn = server
        yield server


@pytest.fixture
def user(onnxpress, tmp_path, hub):
    return User(onnxpress, tmp_path, hub.url)


@pytest.fixture
def dead_end():
    """A port of our own that refuses connections, or once it listens, never answers."""
    with socket.socket() as end:
        end.bind(("127.0.0.1", 0))
        yield end


def address(end):
    return f"http://127.0.0.1:{end.getsockname()[1]}"


def edited(files, note):
    config = json.loads(files["config.json"]) | {"note": note}
    return files | {"config.json": json.dumps(config).encode()}


def with_headers(headers):
    return lambda reply: replace(reply, headers=reply.headers | headers)


def cut_after(count, stall=False):
    return lambda reply: replace(reply, cut=count, stall=stall)


def ranges(server):
    return [request.headers.get("range") for request in server.gets(WEIGHTS)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


# What is fetched


def test_a_hub_model_converts_as_its_folder_does(user, cdn, onnxpress, checkpoint, tmp_path):
    user.convert()
    onnxpress("convert", checkpoint("bert-text-classification"), "-o", tmp_path / "own", "--quick")
    graph = "onnx/model.onnx"
    assert (user.output / graph).read_bytes() == (tmp_path / "own" / graph).read_bytes()
    assert [request.method for request in cdn.requests] == ["GET"]


def test_only_needed_files_are_fetched_once_over_one_connection(user, hub, files):
    others = ["pytorch_model.bin", "tf_model.h5", "onnx/model.onnx", "training_args.bin"]
    hub.publish(MODEL, files | dict.fromkeys(others, b"unused"))
    user.convert()
    asked = [(request.method, request.path.split("/", 5)[5]) for request in hub.requests]
    assert len(asked) == len(set(asked))
    assert ("GET", WEIGHTS) in asked
    assert not {name for _, name in asked} & set(others)
    assert len({request.connection for request in hub.requests}) == 1


def test_tokenize_leaves_the_weights(user, hub):
    user.program("tokenize", MODEL, "some text", env=user.env)
    assert (user.snapshot() / "config.json").is_file()
    assert WEIGHTS not in {request.file for request in hub.requests}


@pytest.mark.parametrize("mirror", [False, True])
def test_a_warm_cache_costs_one_request_and_a_commit_none(user, hub, mirror):
    hub.mirror = mirror
    user.convert()
    hub.requests.clear()
    user.convert(f"{MODEL}@{hub.commit}")
    assert hub.requests == []
    user.convert()
    assert [request.method for request in hub.requests] == ["HEAD"]


def test_what_a_mirror_lacks_is_asked_for_again_later_and_elsewhere(user, hub, files):
    hub.mirror = True
    del hub.commits[hub.commit][WEIGHTS]
    user.convert(status=1)
    assert not (user.folder / ".no_exist" / hub.commit / WEIGHTS).exists()
    with Hub() as whole:
        assert whole.publish(MODEL, files) == hub.commit
        user.convert(HF_ENDPOINT=whole.url)

    (user.snapshot() / WEIGHTS).unlink()
    hub.publish(MODEL, files)
    for marker in (user.folder / ".no_exist").rglob(WEIGHTS):
        os.utime(marker, (0, 0))
    user.convert()


# Revisions


@pytest.mark.parametrize("revision", ["v1.0", "refs/pr/7"])
def test_revisions(user, hub, files, revision):
    commit = hub.publish(MODEL, edited(files, "other"), revision)
    for name in (f"{MODEL}@{revision}", f"{hub.url}/{MODEL}/tree/{revision}", f"{MODEL}@{commit}"):
        user.convert(name)
        assert user.config()["note"] == "other"
    assert user.snapshot(revision).name == commit
    user.convert()
    assert "note" not in user.config()


def test_a_new_commit_is_seen_and_shares_unchanged_files(user, hub, files):
    user.convert()
    commit = hub.publish(MODEL, edited(files, "newer"))
    user.convert()
    assert user.config()["note"] == "newer"
    assert user.snapshot().name == commit
    assert len(hub.gets(WEIGHTS)) == 1


def test_all_files_come_from_one_commit_when_the_branch_moves(user, hub, files):
    def move_branch(reply):
        hub.publish(MODEL, edited(files, "newer") | {WEIGHTS: b"other"})
        return reply

    hub.fault(move_branch, times=1)
    user.convert()
    assert "note" not in user.config()
    assert user.weights() == files[WEIGHTS]


@pytest.mark.parametrize("mirror", [False, True])
def test_missing_model_and_revision(user, hub, mirror):
    hub.mirror = mirror
    user.fails("acme/typo", "if you meant a folder", "HF_TOKEN", name="acme/typo")
    user.fails("has no revision v9", name=f"{MODEL}@v9")
    user.fails("has no revision", name=f"{MODEL}@{'0' * 40}")
    assert not user.cache.exists()


def test_a_bare_404_for_everything_is_a_missing_model(user, hub):
    hub.fault(Reply(404))
    user.fails("neither a folder nor a model", "404")
    user.fails("neither a folder nor a model", name=f"{MODEL}@v9")


@pytest.mark.parametrize("mirror", [False, True])
def test_a_repository_without_a_config_is_not_called_missing(user, hub, mirror):
    hub.mirror = mirror
    hub.publish(MODEL, {"README.md": b"empty"})
    assert "config.json" in user.convert(status=1).stderr


def test_a_commit_may_be_a_sha_256(user, hub, files):
    commit = "5" * 64
    hub.commits[commit], hub.revisions[MODEL] = files, {"main": commit, commit: commit}
    user.convert()
    assert user.snapshot().name == commit
    hub.requests.clear()
    user.convert(f"{MODEL}@{commit}")
    assert hub.requests == []


def test_the_hubs_reason_for_a_refusal_is_given(user, hub):
    reason = "Access to this resource is disabled."
    hub.fault(Reply(403, {"X-Error-Message": reason}), times=1)
    user.fails("refuses access", reason)
    hub.fault(Reply(400, {"X-Error-Message": "Too long"}))
    user.fails("HTTP 400", "Too long")


# Tokens and redirects


@pytest.mark.parametrize("source", ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "file"])
def test_the_token_goes_to_the_hub_and_not_to_another_port(user, hub, cdn, source):
    hub.token = TOKEN
    cdn.fault(cut_after(1000), times=1)  # so that a GET is redirected too
    if source == "file":
        user.cache.parent.mkdir(parents=True)
        (user.cache.parent / "token").write_text(f"{TOKEN}\r\n")
        user.convert()
    else:
        user.convert(**{source: TOKEN})
    assert {request.headers.get("authorization") for request in hub.requests} == {f"Bearer {TOKEN}"}
    assert [request.headers.get("authorization") for request in cdn.requests] == [None, None]


def test_the_token_does_not_go_to_another_name_of_the_same_server(user, hub):
    other = f"localhost:{hub.server_port}"
    moved = Reply(302, {"Location": f"http://{other}/{MODEL}/resolve/main/{WEIGHTS}"})
    hub.fault(moved, WEIGHTS, "HEAD", times=1)
    user.convert(HF_TOKEN=TOKEN)
    elsewhere = [request for request in hub.requests if request.headers["host"] == other]
    assert [request.headers.get("authorization") for request in elsewhere] == [None, None]


def test_a_renamed_private_model_is_followed(user, hub):
    hub.token, hub.renamed = TOKEN, {"old": MODEL}
    user.convert("old", HF_TOKEN=TOKEN)
    assert (user.cache / "models--old/snapshots" / hub.commit / WEIGHTS).is_file()


def test_private_and_gated_models(user, hub):
    hub.token = "hf_another"
    user.fails("private", "set HF_TOKEN")
    user.fails("refused your token", HF_TOKEN=TOKEN)
    user.fails("set HF_TOKEN", HF_TOKEN="hf_another", HF_HUB_DISABLE_IMPLICIT_TOKEN=1)
    hub.gated = True
    user.fails("gated", f"{hub.url}/{MODEL}", "set HF_TOKEN")
    user.fails("gated", "your token", HF_TOKEN=TOKEN)
    assert len(hub.requests) == 5


def test_a_token_with_a_line_break_is_refused_unsent(user, hub):
    user.fails("the token in HF_TOKEN", HF_TOKEN=f"{TOKEN}\nX-More: 1")
    assert hub.requests == []


def test_bad_redirects(user, hub):
    hub.fault(Reply(302, {"Location": (user.home / "local").as_uri()}), times=1)
    user.fails("not http(s)")
    hub.fault(Reply(302, {"Location": "/again"}))
    user.fails("more than 20 times")


# Failures that pass


@pytest.mark.parametrize("method", ["HEAD", "GET"])
@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_tried_again(user, hub, files, status, method):
    hub.fault(Reply(status, AT_ONCE, b"an error page"), WEIGHTS, method, times=3)
    user.convert()
    assert user.weights() == files[WEIGHTS]


def test_a_busy_hub_is_tried_again_for_a_partly_cached_commit(user, hub, files):
    user.convert()
    user.blob(files).unlink()
    hub.fault(Reply(429, AT_ONCE), times=2)
    user.convert(f"{MODEL}@{hub.commit}")
    assert user.weights() == files[WEIGHTS]


@pytest.mark.parametrize("header", [{"Retry-After": 1}, {"RateLimit": '"resolvers"; r=0;t=0'}])
def test_the_pause_that_the_hub_asks_for_is_kept(user, hub, header):
    times = []

    def busy_once(reply):
        times.append(time.monotonic())
        return reply if len(times) > 1 else Reply(429, header)

    hub.fault(busy_once, times=2)
    user.convert()
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(("wait", "attempts"), [(0, 6), (86400, 1)])
def test_retries_end(user, hub, wait, attempts):
    hub.fault(Reply(429, {"Retry-After": wait}))
    user.fails("too many requests", "429")
    assert len(hub.requests) == attempts


def test_a_file_that_cannot_be_looked_up_is_not_taken_for_absent(user, hub):
    hub.fault(Reply(500, AT_ONCE), "tokenizer_config.json")
    user.fails("HTTP 500", "tokenizer_config.json")


def test_a_download_goes_on_after_each_of_many_cuts(user, hub, files):
    hub.fault(cut_after(1000), WEIGHTS, "GET", times=8)
    user.convert()
    assert ranges(hub) == [None] + [f"bytes={n}000-" for n in range(1, 9)]
    assert user.weights() == files[WEIGHTS]


def test_a_stalled_download_goes_on(user, hub, files):
    hub.fault(cut_after(1000, stall=True), WEIGHTS, "GET", times=1)
    user.convert(HF_HUB_DOWNLOAD_TIMEOUT=1)
    assert ranges(hub)[:2] == [None, "bytes=1000-"]
    assert user.weights() == files[WEIGHTS]


def test_a_server_that_ignores_ranges(user, hub, files):
    hub.honours_ranges = False
    hub.fault(cut_after(1000), WEIGHTS, "GET", times=1)
    user.convert()
    assert ranges(hub) == [None, "bytes=1000-"]
    assert user.weights() == files[WEIGHTS]


def test_a_download_that_never_gains_ends_and_keeps_its_part(user, hub, files):
    hub.honours_ranges = False
    hub.fault(lambda reply: replace(reply, cut=1000, headers=AT_ONCE), WEIGHTS, "GET")
    user.fails("broke while fetching", WEIGHTS)
    assert user.part(files).read_bytes() == files[WEIGHTS][:1000]


def test_an_expired_cdn_address_is_renewed(user, cdn, files):
    cdn.fault(Reply(403), times=1)
    user.convert()
    assert user.weights() == files[WEIGHTS]


def test_a_cdn_that_refuses_is_named(user, cdn):
    cdn.fault(Reply(403))
    user.fails(cdn.url, "HTTP 403", WEIGHTS)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_is_resumed(user, hub, files, stop):
    hub.fault(cut_after(5000, stall=True), WEIGHTS, "GET", times=1)
    user.env["HF_HUB_DOWNLOAD_TIMEOUT"] = 1500000000
    part = user.part(files)
    with user.start() as run:
        try:
            wait_until(lambda: part.exists() and part.stat().st_size == 5000)
            run.send_signal(stop)
            assert run.wait(60) != 0
        finally:
            run.kill()
    assert not user.blob(files).exists()
    user.convert()
    assert ranges(hub) == [None, "bytes=5000-"]
    assert user.weights() == files[WEIGHTS]
    assert not part.exists()


@pytest.mark.parametrize(
    ("left", "expected"),
    [
        (lambda data: b"wrong", ["bytes=5-", None]),
        (lambda data: data + b"more", [None]),
        (lambda data: data, []),
    ],
    ids=["wrong", "too long", "whole"],
)
def test_what_an_earlier_run_left_is_checked(user, hub, files, left, expected):
    user.part(files).parent.mkdir(parents=True)
    user.part(files).write_bytes(left(files[WEIGHTS]))
    user.convert()
    assert ranges(hub) == expected
    assert user.weights() == files[WEIGHTS]


# Wrong answers


@pytest.mark.parametrize("name", ["config.json", WEIGHTS])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [(lambda data: data[:-1] + b"?", "checksum"), (lambda data: data + b"?", "longer")],
)
def test_a_damaged_file_is_not_kept(user, hub, files, name, damage, cause):
    hub.fault(lambda reply: replace(reply, body=damage(reply.body)), name, "GET")
    user.fails(name, "damaged", cause)
    assert not list(user.folder.rglob(f"{etag_of(name, files[name])}*"))
    assert not list(user.folder.rglob(name))


def test_a_short_file_is_not_kept(user, hub, files):
    hub.fault(with_headers({"Content-Length": len(files[WEIGHTS]) + 1}), WEIGHTS, "HEAD")
    user.fails(WEIGHTS, "shorter")
    assert not user.blob(files).exists()


@pytest.mark.parametrize("header", ["ETag", "X-Repo-Commit"])
@pytest.mark.parametrize("value", ["../../../../escaped", "..", "a/b", "", "a" * 300, None])
def test_unsafe_etags_and_commits_write_nothing(user, hub, header, value):
    hub.fault(with_headers({header: value}))
    user.fails("gave no valid", "HF_ENDPOINT")
    assert list(user.home.iterdir()) == []


def test_weak_and_made_up_etags_work(user, hub, files):
    hub.fault(with_headers({"ETag": 'W/"5f3-abc"'}), WEIGHTS)
    user.convert()
    assert (user.folder / "blobs/5f3-abc").read_bytes() == files[WEIGHTS]


def test_a_file_of_unknown_size_works(user, hub, files):
    hub.fault(with_headers({"Content-Length": None}), method="HEAD")
    user.convert()
    assert user.weights() == files[WEIGHTS]


def test_a_file_from_another_commit_is_refused(user, hub):
    hub.fault(with_headers({"X-Repo-Commit": "1" * 40}), WEIGHTS)
    user.fails("1" * 40, hub.commit)


def test_a_file_too_large_for_the_disk_is_not_begun(user, hub):
    hub.fault(with_headers({"X-Linked-Size": 10**17}), WEIGHTS)
    user.fails("disk is too full", user.cache, "HF_HUB_CACHE")
    assert hub.gets(WEIGHTS) == []


def test_a_cache_that_cannot_be_written(user):
    (user.home / "file").touch()
    user.fails("cannot create", "HF_HUB_CACHE", HF_HUB_CACHE=user.home / "file/hub")


# Without the hub


@pytest.mark.parametrize("switch", ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
def test_offline_mode(user, hub, switch):
    user.fails("offline mode", f"Unset {switch}", user.cache, **{switch: "yes"})
    assert hub.requests == []
    user.convert(**{switch: "0"})
    hub.requests.clear()
    assert "cached copy" not in user.convert(**{switch: "True"}).stderr
    assert hub.requests == []


def test_the_first_offline_switch_that_is_set_decides(user):
    switches = {"HF_HUB_OFFLINE": 0, "TRANSFORMERS_OFFLINE": 1}
    assert user.python(
        "import huggingface_hub.constants as c; print(c.HF_HUB_OFFLINE)", **switches
    ) == ["False"]
    user.convert(**switches)


def test_no_network(user, dead_end):
    user.fails("cannot reach", address(dead_end), "HF_ENDPOINT", HF_ENDPOINT=address(dead_end))
    user.convert()
    shutil.rmtree(user.folder / ".no_exist", ignore_errors=True)
    for name in (MODEL, f"{MODEL}@{user.snapshot().name}"):
        result = user.convert(name, HF_ENDPOINT=address(dead_end))
        assert result.stderr.count("using the cached copy") == 1
    assert not (user.folder / ".no_exist").exists()


def test_a_silent_hub(user, dead_end):
    dead_end.listen()
    settings = {"HF_ENDPOINT": address(dead_end), "HF_HUB_ETAG_TIMEOUT": 0.2}
    user.fails("sent nothing", "HF_HUB_ETAG_TIMEOUT", **settings)


@pytest.mark.parametrize("reply", [Reply(503), Reply(401), Reply(200, body=b"a login page")])
def test_the_cache_answers_without_retries_when_the_hub_does_not(user, hub, reply):
    user.convert()
    hub.requests.clear()
    hub.fault(reply)
    assert "using the cached copy" in user.convert().stderr
    assert len(hub.requests) == 1


def test_a_deleted_branch_is_not_served_from_the_cache(user, hub):
    user.convert()
    del hub.revisions[MODEL]["main"]
    user.fails("has no revision main")


# Settings


def test_huge_timeouts(user):
    user.convert(HF_HUB_ETAG_TIMEOUT=1500000000, HF_HUB_DOWNLOAD_TIMEOUT="1e300")


def test_endpoints(user, hub):
    user.convert(HF_ENDPOINT=f"{hub.url}/")
    user.fails("HF_ENDPOINT is not", HF_ENDPOINT="127.0.0.1")


def test_a_proxy(user, hub, dead_end):
    user.convert(HF_ENDPOINT=address(dead_end), http_proxy=hub.url)
    assert hub.gets(WEIGHTS)
    result = user.convert(http_proxy=address(dead_end), NO_PROXY="127.0.0.1")
    assert "cached copy" not in result.stderr


@pytest.mark.skipif(not shutil.which("openssl"), reason="no openssl program")
def test_certificates(user, files, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    more = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(request.split() + more, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Hub(tls) as secure:
        secure.publish(MODEL, files)
        user.env["HF_ENDPOINT"] = secure.url
        user.fails("cannot verify the certificate", "CURL_CA_BUNDLE")
        for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"):
            user.convert(**{variable: certificate})
            shutil.rmtree(user.cache)


# The cache


def test_python_reads_our_cache(user, hub, cdn, files):
    user.convert()
    absent = next(path.name for path in (user.folder / ".no_exist" / hub.commit).glob("*.json"))
    hub.requests.clear()
    printed = user.python(
        f"print(hub.hf_hub_download({MODEL!r}, {WEIGHTS!r}, local_files_only=True))\n"
        f"print(hub.hf_hub_download({MODEL!r}, {WEIGHTS!r}))\n"
        f"print(hub.try_to_load_from_cache({MODEL!r}, {absent!r}) is hub._CACHED_NO_EXIST)\n"
        "scan = hub.scan_cache_dir()\n"
        "print(len(scan.warnings), *(ref for repo in scan.repos for ref in repo.refs))"
    )
    path = str(user.snapshot() / WEIGHTS)
    assert printed == [path, path, "True", "0", "main"]
    assert not hub.gets(WEIGHTS)
    assert len(cdn.requests) == 1
    assert os.readlink(path) == f"../../blobs/{user.blob(files).name}"


def test_we_read_pythons_cache(user, hub, cdn, files):
    user.python(f"for name in {list(files)}: hub.hf_hub_download({MODEL!r}, name)")
    hub.requests.clear()
    user.convert(HF_HUB_OFFLINE=1)
    user.convert()
    assert {request.method for request in hub.requests} == {"HEAD"}
    assert len(cdn.requests) == 1


def test_a_lock_that_python_holds_is_waited_for(user, hub, files):
    lock = user.cache / ".locks" / user.folder.name / f"{user.blob(files).name}.lock"
    lock.parent.mkdir(parents=True)
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with user.start() as run:
            try:
                assert any(b"waiting for another program" in line for line in run.stderr)
                user.blob(files).write_bytes(files[WEIGHTS])
                fcntl.flock(held, fcntl.LOCK_UN)
                assert run.wait(60) == 0
            finally:
                run.kill()
    assert hub.gets(WEIGHTS) == []
    assert user.weights() == files[WEIGHTS]


def test_a_cache_that_holds_the_files_is_only_read(user, hub):
    user.convert()
    # A file where a folder belongs stops even root, which permissions do not.
    for blocked in (user.cache / ".locks", user.folder / ".no_exist", user.folder / "refs"):
        shutil.rmtree(blocked)
        blocked.touch()
    before = {path: path.lstat().st_mtime_ns for path in user.cache.rglob("*")}
    user.convert()
    user.convert(f"{MODEL}@{hub.commit}", HF_HUB_OFFLINE=1)
    assert {path: path.lstat().st_mtime_ns for path in user.cache.rglob("*")} == before


def test_a_deleted_blob_is_fetched_again(user, files):
    user.convert()
    user.blob(files).unlink()
    user.convert()
    assert user.weights() == files[WEIGHTS]


def test_without_symbolic_links(user, hub, files):
    user.convert()
    hub.publish(MODEL, edited(files, "newer"))
    user.convert(HF_HUB_DISABLE_SYMLINKS=1)
    assert not any(path.is_symlink() for path in user.snapshot().iterdir())
    assert user.weights() == user.blob(files).read_bytes() == files[WEIGHTS]
