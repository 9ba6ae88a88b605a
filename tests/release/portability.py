"""What the tests of other systems and runtimes share."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import tiny

ROOT = Path(__file__).resolve().parent.parent.parent
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def first_case_of_each(kind):
    """The name of one tiny case for each value of kind(case)."""
    names = {}
    for name, case in tiny.ALL_CASES.items():
        names.setdefault(kind(case), name)
    return list(names.values())


EACH_FAMILY = first_case_of_each(lambda case: case.family.model_type)
EACH_TASK = first_case_of_each(lambda case: case.task)
EACH_FAMILY_WITH_EACH_TASK = first_case_of_each(lambda case: (case.family.model_type, case.task))


def task_option(name):
    case = tiny.ALL_CASES[name]
    return ("--task", case.task) if case.needs_task else ()


def call(*command, **options):
    """Runs a tool, and shows what it printed if it fails."""
    command = [str(part) for part in command]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout[-4000:]}\n{result.stderr[-4000:]}"
    return result.stdout


def pip_install(folder, *arguments):
    """Puts a package in a folder of its own, unless an earlier run has."""
    if not folder.is_dir():
        call(sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, *arguments)
    return folder


def distance(actual, expected):
    """The relative L2 distance between two lists of arrays."""
    return tiny.relative_error(
        *(np.concatenate([array.ravel() for array in arrays]) for arrays in (actual, expected))
    )
