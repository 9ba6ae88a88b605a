"""The Python examples of docs/loading.md."""

import re
from pathlib import Path

import pytest
from agreement import MINILM, RERANKER, SST2

PAGE = (Path(__file__).parents[2] / "docs/loading.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
PRINTED = ["'label': 'POSITIVE'", "(1, 384)", "(384,)"]


@pytest.mark.parametrize(
    ("code", "printed"), list(zip(EXAMPLES, PRINTED, strict=True)), ids=PRINTED
)
def test_it_runs(folders, tmp_path, monkeypatch, capsys, code, printed):
    for name, model in {"minilm": MINILM, "reranker": RERANKER, "sst2": SST2}.items():
        (tmp_path / name).symlink_to(folders(model).converted)
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert printed in capsys.readouterr().out
