"""What the tests of installed copies share."""

import json
import os
import re
import subprocess

import tiny
from conftest import ROOT

CASE = "bert-text-classification"
VERSION = re.search(r"project\(onnxpress VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]


def execute(*command, env=None, cwd=None, status=0):
    """Checks the exit status. `env` is the whole environment."""
    command = [str(part) for part in command]
    env = env and {name: str(value) for name, value in env.items()}
    result = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == status, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def output_of(*command, **options):
    return execute(*command, **options).stdout


def bare_environment(home):
    """Leads neither to the checkout nor to this Python's ONNX Runtime."""
    return {"HOME": home, "PATH": os.defpath}


def check_program(program, checkpoint, folder, **env):
    """The program converts, verifies, and answers as the Transformers pipeline does."""
    options = {"env": bare_environment(folder) | env, "cwd": folder}
    assert VERSION in output_of(program, "--version", **options).split()
    execute(program, "convert", checkpoint(CASE), "-o", "out", "-p", "fp32", **options)
    row = tiny.answers(CASE)[0]
    answer = json.loads(output_of(program, "run", "out", row["input"]["text"], "--json", **options))
    assert {key: answer[key] for key in row["output"]} == tiny.close(row["output"])


def needed_libraries(binary):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", binary))
