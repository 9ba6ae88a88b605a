"""What a server sends stays in the cache, and what the user keeps secret stays unsaid."""

import base64
import json

import pytest

import graphs
from hub_server import Cdn, Hub, Reply, etag_of
from test_hub import (  # noqa: F401
    AT_ONCE,
    MODEL,
    TOKEN,
    WEIGHTS,
    address,
    cdn,
    cut_after,
    dead_end,
    files,
    hub,
    user,
    with_headers,
)

# ruff: noqa: F811

PASSWORD = "madeUpPassword"
BASIC = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
SECRETS = (TOKEN, PASSWORD, BASIC, "signed-secret")


def with_password(url):
    return url.replace("://", f"://me:{PASSWORD}@")


def said(user, *words, status=0, **env):
    """All that a verbose conversion prints, after a check of that and of every file for secrets."""
    words = words or (MODEL,)
    command = ("convert", *words, "-o", user.output, "--quick", "-v", "--json")
    result = user.program(*command, env=user.env | env, status=status)
    printed = result.stdout + result.stderr
    written = [path for path in user.home.rglob("*") if path.is_file() and path.name != "token"]
    for secret in SECRETS:
        assert secret not in printed
        assert not [path for path in written if secret.encode() in bytes(path) + path.read_bytes()]
    return printed


def sent(server):
    return {json.dumps([request.path, request.headers]) for request in server.requests}


def outside_the_repository(user):
    allowed = (user.folder, user.cache / ".locks" / user.folder.name)
    found = [path for path in user.home.rglob("*") if not path.is_dir()]
    return [path for path in found if not any(map(path.resolve().is_relative_to, allowed))]


# Paths


@pytest.mark.parametrize("name", ["../../../out", "a/../../../../out", "/out", "..\\out", "a//b"])
def test_a_shard_outside_the_model_is_not_asked_for(user, hub, files, name):
    name = f"{user.home}{name}" if name.startswith("/") else name
    index = json.dumps({"weight_map": {"classifier.weight": name}}).encode()
    shards = {name: files.pop(WEIGHTS), "model.safetensors.index.json": index}
    hub.publish(MODEL, files | shards)
    assert f"{name}, which is outside it" in user.convert(status=1).stderr
    assert not hub.gets(name.rpartition("/")[2])
    assert outside_the_repository(user) == []


def test_a_shards_name_is_no_part_of_an_address(user, hub, files):
    name = "%2e%2e/a b?c#d.safetensors"
    index = json.dumps({"weight_map": {"classifier.weight": name}}).encode()
    weights = files.pop(WEIGHTS)
    hub.publish(MODEL, files | {name: weights, "model.safetensors.index.json": index})
    user.convert()
    assert (user.snapshot() / name).read_bytes() == weights


@pytest.mark.parametrize("revision", ["@../../x", "@/x", "@a/../../../x", "/tree/..%2F..%2Fx"])
def test_a_revision_outside_the_cache_is_refused(user, hub, revision):
    name = f"{MODEL}{revision}" if revision[0] == "@" else f"{hub.url}/{MODEL}{revision}"
    user.fails("does not name a valid revision", name=name)
    assert hub.requests == []


def test_a_commit_in_the_hubs_description_is_checked_too(user, hub):
    hub.fault(Reply(200, body=b'{"sha": "../../../../out"}'), method="GET")
    hub.fault(Reply(404))
    user.fails("neither a folder nor a model")
    assert list(user.home.iterdir()) == []


@pytest.mark.parametrize("header", ["X-Linked-Etag", "X-Repo-Commit"])
def test_headers_on_a_redirect_are_checked_too(user, hub, cdn, header):
    hub.fault(with_headers({header: "../../../../out"}), WEIGHTS)
    user.fails("gave no valid")
    assert outside_the_repository(user) == []


def test_a_redirect_does_not_name_the_file(user, cdn, files):
    cdn.fault(with_headers({"Content-Disposition": 'attachment; filename="../../../../out"'}))
    user.program("tokenize", MODEL, "a", env=user.env)
    user.convert()
    assert {path.name for path in user.snapshot().iterdir()} <= set(files)
    assert all(path.is_relative_to(user.output) for path in outside_the_repository(user))


def test_a_ref_that_leads_elsewhere_is_not_followed(user, hub):
    user.convert()
    user.snapshot().rename(user.folder / "elsewhere")
    (user.folder / "refs/main").write_text("../elsewhere")
    user.fails("offline mode", HF_HUB_OFFLINE=1)
    user.convert()
    assert user.snapshot().name == hub.commit


def test_what_a_killed_run_had_staged_is_replaced(user, hub, files):
    user.folder.mkdir(parents=True)
    for name in (etag_of(WEIGHTS, files[WEIGHTS]), f"{hub.commit}.ref"):
        (user.folder / f".{name}.tmp").write_text("left behind" * 10)
    user.convert()
    assert user.weights() == files[WEIGHTS]
    assert not list(user.folder.glob("*.tmp"))


# Secrets


@pytest.mark.parametrize("source", ["variable", "file", "endpoint"])
def test_secrets_reach_only_the_hub_and_are_written_nowhere(user, hub, cdn, source):
    env = {"variable": {"HF_TOKEN": TOKEN}, "endpoint": {"HF_ENDPOINT": with_password(hub.url)}}
    if source == "file":
        user.cache.parent.mkdir(parents=True)
        (user.cache.parent / "token").write_text(TOKEN)
    cdn.fault(cut_after(1000), times=1)
    cdn.fault(Reply(503, {**AT_ONCE, "X-Error-Message": "bad signed-secret"}), times=1)
    assert "trying again" in said(user, **env.get(source, {}))
    assert {"report.json", "report.html", "README.md"} <= set(graphs.contents(user.output))
    expected = f"Basic {BASIC}" if source == "endpoint" else f"Bearer {TOKEN}"
    assert {request.headers.get("authorization") for request in hub.requests} == {expected}
    assert not [line for line in sent(cdn) if any(secret in line for secret in SECRETS)]


@pytest.mark.parametrize("scheme", ["http:", ""])
def test_the_endpoints_password_does_not_follow_a_redirect(user, hub, files, scheme):
    with Hub() as other:
        other.publish(MODEL, files)
        location = f"{scheme}//127.0.0.1:{other.server_port}/{MODEL}/resolve/main/{WEIGHTS}"
        hub.fault(Reply(302, {"Location": location}), WEIGHTS)
        said(user, HF_ENDPOINT=with_password(hub.url), HF_TOKEN=TOKEN)
    assert [request.headers.get("authorization") for request in other.requests] == [None, None]


@pytest.mark.parametrize("status", [400, 403])
def test_a_server_that_repeats_a_secret_is_not_quoted(user, hub, status):
    hub.fault(Reply(status, {"X-Error-Message": f"Bearer {TOKEN} is wrong"}), times=1)
    assert f"HTTP {status}" in said(user, status=1, HF_TOKEN=TOKEN)
    hub.fault(Reply(status, {"X-Error-Message": f"Basic {BASIC} is wrong"}), times=1)
    assert f"HTTP {status}" in said(user, status=1, HF_ENDPOINT=with_password(hub.url))


def test_failures_name_no_password(user, hub, dead_end):
    closed = with_password(address(dead_end))
    assert "cannot reach" in said(user, status=1, HF_ENDPOINT=closed)
    assert "is not an http" in said(user, status=1, HF_ENDPOINT=f"{closed}x")
    for proxy in (closed, f"{closed}x", closed.replace("http", "unknown"), f"{closed[7:]}x"):
        assert "proxy" in said(user, status=1, http_proxy=proxy)
    assert hub.requests == []


def test_a_proxys_password_reaches_only_the_proxy(user, hub, dead_end):
    with Cdn() as direct:
        hub.cdn, direct.url = direct, direct.url.replace("127.0.0.1", "localhost")
        proxy = {"http_proxy": with_password(hub.url), "no_proxy": "localhost"}
        said(user, HF_ENDPOINT=address(dead_end), **proxy)
    assert hub.requests[0].headers["proxy-authorization"] == f"Basic {BASIC}"
    assert [BASIC in line for line in sent(direct)] == [False]


def test_a_secret_on_the_command_line_is_not_repeated(user, hub):
    host = hub.url.removeprefix("http://")
    for name in (
        f"http://me:{TOKEN}@{host}/{MODEL}",
        f"http://{TOKEN}@{host}/{MODEL}",
        f"me:{TOKEN}@{host}/{MODEL}",
        f"http://{host}/{MODEL}/resolve/main/a/b?token={TOKEN}",
    ):
        assert MODEL in said(user, name, status=1)
    assert "set HF_TOKEN" in said(user, MODEL, f"--token={TOKEN}", status=2)
    assert "no option --hub-token" in said(user, MODEL, f"--hub-token={TOKEN}", status=2)
    assert hub.requests == []
