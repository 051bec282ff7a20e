"""Choosing among the machine's CUDA compilers, with scripts that stand in for them."""

import os
import subprocess
from pathlib import Path

CHOOSER = Path(__file__).parents[2] / "gpu/cuda/choose_nvcc.cmake"


def nvcc(folder, release, error=""):
    path = folder / release / "nvcc"
    path.parent.mkdir()
    compiling = f"echo '{error}' >&2; exit 1" if error else "exit 0"
    path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "tools, release {release}, V" && exit\n{compiling}\n')
    path.chmod(0o755)
    return str(path)


def cmake(folder, commands, **environment):
    script = folder / "script.cmake"
    script.write_text(f'cmake_minimum_required(VERSION 3.22)\ninclude("{CHOOSER}")\n{commands}')
    run = subprocess.run(
        ["cmake", "-P", script], capture_output=True, text=True, check=True, env=os.environ | environment
    )
    return run.stderr.strip()


def choose(folder, *candidates):
    return cmake(folder, f'choose_nvcc("{";".join(candidates)}" "{folder}" nvcc why)\nmessage("${{nvcc}}|${{why}}")')


def test_a_toolkit_that_is_too_old_is_passed_over_for_one_that_works(tmp_path):
    old, new = nvcc(tmp_path, "11.5", "error: unknown name"), nvcc(tmp_path, "12.4")
    assert choose(tmp_path, old, new) == f"{new}|"


def test_with_none_that_works_the_reason_names_each(tmp_path):
    old, fussy = nvcc(tmp_path, "11.5", "error: unknown name"), nvcc(tmp_path, "12.0", "x.h:1: error: gcc is too new")
    assert choose(tmp_path, old, fussy) == (
        f"|{old} is of CUDA 11.5, older than 11.7, and {fussy} cannot compile the kernels: error: gcc is too new"
    )
    assert choose(tmp_path) == "|no CUDA Toolkit was found"


def test_every_nvcc_on_the_path_is_a_candidate_once(tmp_path):
    named, first, second = (nvcc(tmp_path, release) for release in ("13.0", "11.5", "12.4"))
    path = os.pathsep.join([*(os.path.dirname(each) for each in (first, second, first)), os.environ["PATH"]])
    found = cmake(tmp_path, 'list_nvccs(all)\nmessage("${all}")', PATH=path, CUDACXX=named, CUDA_HOME="", CUDA_PATH="")
    assert found.split(";")[:3] == [named, first, second] and found.count(first) == 1
