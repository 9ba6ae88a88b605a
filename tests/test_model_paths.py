"""No name in a model's files leads outside its folder. In each test the file out there is sound, so
following the name would succeed."""

import json
import shutil
import zipfile

import numpy as np
import onnx
import pytest

import made_archives
import small_graphs
import tiny
from small_graphs import node, port

pytestmark = pytest.mark.every_case


class Shard:
    listing, part = "model.safetensors.index.json", "part/model.safetensors"

    def write(self, folder):
        tiny.write("bert-text-classification", folder)
        (folder / "part").mkdir()
        (folder / "model.safetensors").rename(folder / self.part)

    def refer(self, folder, to):
        tiny.write_files(folder, {self.listing: {"weight_map": {"any": f"{to}/model.safetensors"}}})

    def command(self, folder, out):
        return "convert", folder, "-o", out, "--quick", "-p", "fp32"


class Module(Shard):
    listing, part = "modules.json", "part/config.json"

    def write(self, folder):
        tiny.write("bert-feature-extraction", folder)
        tiny.write_modules(folder, [("Pooling", {"pooling_mode_mean_tokens": True})])
        (folder / "1_Pooling").rename(folder / "part")

    def refer(self, folder, to):
        modules = json.loads((folder / self.listing).read_text())
        modules[1]["path"] = to
        tiny.write_files(folder, {self.listing: modules})


class Encoder(Module):
    def write(self, folder):
        tiny.write("bert-feature-extraction", folder / "part")

    def refer(self, folder, to):
        module = {"path": to, "type": "sentence_transformers.models.Transformer"}
        tiny.write_files(folder, {self.listing: [module]})


class ExternalData:
    listing, part = "model.onnx", "part/data"

    def write(self, folder):
        tiny.write_files(folder / "part", {"data": "four"})

    def refer(self, folder, to):
        ports = [port("x", [1])], [port("y", [1])]
        path = folder / self.listing
        small_graphs.save(path, [node("Add", "x w", "y")], *ports, w=np.ones(1, "f"))
        model = onnx.load(path)
        onnx.external_data_helper.set_external_data(model.graph.initializer[0], f"{to}/data")
        model.graph.initializer[0].ClearField("raw_data")
        path.write_bytes(model.SerializeToString())

    def command(self, folder, out):
        return "optimize", folder / self.listing, "-o", out / "model.onnx", "--quick"


@pytest.fixture(params=[Shard, Module, Encoder, ExternalData])
def kind(request):
    return request.param()


def link(path, target):
    """Moves a file or a folder, and leaves a link in its place."""
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)
    path.symlink_to(target)


def test_nothing_outside_is_read(onnxpress, tmp_path, kind):
    # The other folder's name starts with this one's.
    folder, outside = tmp_path / "model", tmp_path / "model-private"
    kind.write(folder)
    shutil.copytree(folder / "part", outside)
    (folder / "linked").symlink_to(outside)
    link(folder / kind.part, tmp_path / "private")
    for name in (str(outside), "../model-private", "part/../../model-private", "linked", "part"):
        kind.refer(folder, name)
        assert "outside" in onnxpress(*kind.command(folder, tmp_path / "out"), status=1).stderr
        assert not list(tmp_path.glob("out/**/*.onnx"))


def test_the_links_that_tools_make_are_followed(onnxpress, tmp_path, kind):
    moves = {
        "within": lambda folder: {kind.part: folder / ".git/annex/object"},
        "mirror": lambda _: {name: tmp_path / "real" / name for name in (kind.listing, kind.part)},
        "from-hub": lambda _: {kind.part: tmp_path / "hub/models--a--b/blobs/1234"},
    }
    for name, targets in moves.items():
        folder = tmp_path / name
        kind.write(folder)
        kind.refer(folder, "part")
        for moved, target in targets(folder).items():
            link(folder / moved, target)
        link(folder, tmp_path / "elsewhere" / name)
        (tmp_path / f"out-{name}").mkdir()
        onnxpress(*kind.command(folder, tmp_path / f"out-{name}"))


def test_an_archive_is_neither_left_nor_unpacked(onnxpress, tmp_path):
    archive = made_archives.Archive()
    x, w = archive.input("x", [1]), archive.weight("w", np.ones(1, "f"))
    result = archive.call("add.Tensor", [1], self=x, other=w)
    (tmp_path / "in").mkdir()
    path = archive.save(tmp_path / "in/model.pt2", result)
    with zipfile.ZipFile(path, "a") as members:
        for name in ("../escaped", "archive/../../escaped", f"{tmp_path}/escaped"):
            members.writestr(name, "four")
    command = "convert", path, "-o", tmp_path / "out", "--quick", "-p", "fp32"
    onnxpress(*command, cwd=tmp_path / "in")
    assert not list(tmp_path.rglob("escaped"))

    (tmp_path / "private").write_text("four")
    for name in (tmp_path / "private", "../private", "../../../../private"):
        archive.weights["w"]["path_name"] = str(name)
        archive.save(path, result)
        assert "lacks bytes" in onnxpress(*command, cwd=tmp_path / "in", status=1).stderr
