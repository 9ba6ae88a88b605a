"""Records tests/fixtures/checkpoints/: small files from torch.save, and PEFT's outputs for the
adapters of tests/adapters.py. Needs the packages of requirements/peers.txt.

Usage: record_checkpoints.py
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import peft  # type: ignore[import-not-found, unused-ignore]
import torch
import transformers
from safetensors.numpy import load_file

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
import adapters
import tiny


def record_torch_files() -> None:
    """tests/unit/test_pickle.c states what these hold."""
    grid = torch.arange(24, dtype=torch.float32).reshape(4, 6)
    module = torch.nn.Module()
    module.register_buffer("grid", grid)
    state = module.state_dict()
    marked = torch.tensor([7.0, 8.0])
    vars(marked)["note"] = "an attribute"
    state.update(
        tied=grid.view(4, 6),
        transposed=grid.t(),
        sliced=grid[1:3, 1::2],
        expanded=grid[2, :3].expand(2, 3),
        permuted=grid.reshape(2, 3, 4)[:, :2, :2].permute(2, 0, 1),
        scalar=grid[3, 5],
        half=grid[0].half(),
        bfloat=grid[1].bfloat16(),
        double=grid[2].double(),
        parameter=torch.nn.Parameter(grid[3].clone()),
        marked=marked,
    )
    saved = {"epoch": 3, "loss": torch.tensor(0.5), "model_state_dict": state, "rate": 1e-3}
    torch.save(saved, adapters.FIXTURES / "zip.bin")
    torch.save(saved, adapters.FIXTURES / "legacy.bin", _use_new_zipfile_serialization=False)


def load_base(case: Any, folder: Path) -> Any:
    labels = {"num_labels": case.labels, "ignore_mismatched_sizes": True} if case.labels else {}
    model = getattr(transformers, case.architecture).from_pretrained(folder, **labels)
    if case.new_tokens:
        model.resize_token_embeddings(model.config.vocab_size + case.new_tokens)
    return model


def record_adapter(name: str, root: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    case, folder = adapters.CASES[name], root / name
    base = tiny.write(case.base, root / case.base)
    trained = peft.get_peft_model(load_base(case, base), peft.LoraConfig(**case.options))
    trained.save_pretrained(str(folder))
    config = {**json.loads((folder / "adapter_config.json").read_text()), **case.edits}
    config["target_modules"].sort()
    config["base_model_name_or_path"] = None
    weights = folder / "adapter_model.safetensors"
    shapes = {key: array.shape for key, array in load_file(weights).items()}
    tiny.write_files(folder, {"adapter_config.json": config})
    tiny.write_safetensors(weights, adapters.seeded(shapes))

    loaded = peft.PeftModel.from_pretrained(load_base(case, base), folder).double().eval()
    # The adapted model itself, since the wrapper for question answering drops token_type_ids.
    model = loaded.get_base_model()
    with torch.no_grad():
        result = model(**{key: torch.from_numpy(x) for key, x in adapters.inputs(name).items()})
    outputs = {
        f"{name}.{key}": value.float().numpy()
        for key, value in result.items()
        if key != "pooler_output"
    }
    return {"config": config, "shapes": shapes}, outputs


def main() -> None:
    adapters.FIXTURES.mkdir(exist_ok=True)
    record_torch_files()
    lines, outputs = [], {}
    with tempfile.TemporaryDirectory() as root:
        for name in adapters.CASES:
            record, arrays = record_adapter(name, Path(root))
            lines.append(f"{json.dumps(name)}: {json.dumps(record)}")
            outputs.update(arrays)
    (adapters.FIXTURES / "adapters.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    np.savez_compressed(adapters.FIXTURES / "adapters.npz", **outputs)


if __name__ == "__main__":
    main()
