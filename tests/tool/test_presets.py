"""The presets, each on its real framework."""

import math
import re
import sys
import tomllib
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from harness import REPOSITORY, verdicts

pytestmark = pytest.mark.slow

PAGE = (REPOSITORY / "docs/presets.md").read_text()
WHOLE, NARROWED, PATTERNS, ENTRY_POINT = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)


def needs(module):
    return pytest.mark.skipif(find_spec(module) is None, reason=f"{module} is not installed")


@needs("torch")
def test_torch_fx_judges_classes_and_functions_and_renaming_is_not_firing(project):
    project.copy("preset_fx").write("passcov.toml", 'preset = "torch.fx"')
    assert verdicts(project.run()) == {
        "DropClones": "caught",
        "drop_times_one": "missed",
        "halve_weights": "missed",
        "number_nodes": "never-fired",
    }


@needs("onnx_ir")
def test_onnx_ir_switches_a_functional_pass_off_without_upsetting_the_framework(project):
    project.copy("preset_onnx").write("passcov.toml", 'preset = "onnx-ir"')
    expected = {"DropIdentities": "caught", "RoundWeights": "missed", "SwapSigmoids": "never-fired"}
    assert verdicts(project.run()) == expected


@needs("xdsl")
def test_init_chooses_the_xdsl_preset_which_finds_only_the_projects_passes(project):
    project.copy("preset_xdsl")
    for name in ("setup.py", "tests/helpers.py", "try_it.py"):
        project.write(name, "from xdsl.passes import ModulePass\nclass Mine(ModulePass): ...\nraise SystemExit")
    project.passcov("init")
    assert tomllib.loads(project.read("passcov.toml")) == {**tomllib.loads(WHOLE), "tests": ["tests"]}
    assert verdicts(project.run()) == {"Sweep": "caught", "Stamp": "missed", "SweepAgain": "never-fired"}


@needs("xdsl")
def test_a_preset_fills_in_the_users_entries(project):
    project.copy("preset_xdsl").write("passcov.toml", NARROWED + PATTERNS.partition("\n")[2])
    result = project.run()
    assert verdicts(result) == {"Sweep": "caught", "EraseUnused": "caught"}
    assert len(result["passes"]["EraseUnused"]["fired_in"]) == 1


def test_a_third_partys_preset_comes_through_its_entry_point(project):
    project.copy("init_classes").write("plugin/kiln_preset.py", re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    [(group, points)] = tomllib.loads(ENTRY_POINT)["project"]["entry-points"].items()
    project.write("plugin/kiln_preset-1.dist-info/METADATA", "Name: kiln-preset\nVersion: 1\n")
    project.write("plugin/kiln_preset-1.dist-info/entry_points.txt", f"[{group}]\nkiln = {points['kiln']}\n")
    project.env["PYTHONPATH"] = f"{project.root / 'plugin'}:{project.root / 'src'}"
    project.write("passcov.toml", 'preset = "kiln"')
    assert verdicts(project.run()) == {"Nops": "caught", "Shifts": "missed"}


@pytest.mark.parametrize(("name", "cause"), [("torchfx", "did you mean 'torch.fx'?"), ("xdsl", "finds no pass")])
def test_a_preset_that_is_unknown_or_finds_nothing_is_a_usage_error(project, name, cause):
    assert cause in project.write("passcov.toml", f'preset = "{name}"').passcov("list", code=2).err


def test_reading_a_configuration_imports_no_framework(project):
    project.copy("preset_fx", "preset_onnx", "preset_xdsl")
    program = (
        "import pathlib, sys; from passcov import presets\n"
        "for name in ('torch.fx', 'onnx-ir', 'xdsl'): presets.fill_in(name, pathlib.Path.cwd(), ())\n"
        "print(sorted({'torch', 'onnx_ir', 'xdsl'} & set(sys.modules)))"
    )
    assert project.call(sys.executable, "-c", program).out == "[]\n"


FX_TEST = """
import torch
from fxopt.rewrites import optimize

def test_runs():
    assert optimize(torch.fx.symbolic_trace(lambda x: torch.clone(x) + 1))
"""
ONNX_TEST = """
import onnx, onnx_ir
from slim import PIPELINE

def test_runs():
    text = '<ir_version: 10, opset_import: ["": 20]> g (float[2] x) => (float[2] y) { y = Sigmoid(x) }'
    assert PIPELINE(onnx_ir.from_proto(onnx.parser.parse_model(text)))
"""


@pytest.mark.parametrize(
    ("folder", "preset", "test", "name", "expected"),
    [
        pytest.param("preset_fx", "torch.fx", FX_TEST, "DropClones", "x + 1", marks=needs("torch")),
        pytest.param("preset_onnx", "onnx-ir", ONNX_TEST, "SwapSigmoids", "HardSigmoid", marks=needs("onnx_ir")),
    ],
    ids=["torch.fx", "onnx-ir"],
)
def test_a_preset_lets_suggest_replay_an_input(project, folder, preset, test, name, expected):
    project.copy(folder).write("passcov.toml", f'preset = "{preset}"\ntests = ["test_weak.py"]').write(
        "test_weak.py", test
    )
    assert expected in project.passcov("suggest", name).out


@needs("onnx_ir")
def test_the_text_of_an_onnx_model_reads_back():
    from passcov.presets.onnx_ir import replay

    def unchanged(model):
        return SimpleNamespace(model=model)

    text = replay(unchanged, '<ir_version: 10, opset_import: ["": 20]> g (float[2] x) => (float[2] y) { y = Relu(x) }')
    assert "y = Relu (x)" in text
    assert replay(unchanged, text) == text


@pytest.mark.parametrize("body", ["torch.nn.functional.gelu(x)", "x / math.sqrt(x.shape[0])"])
def test_the_text_of_an_fx_graph_reads_back(body):
    torch = pytest.importorskip("torch")
    from passcov.presets.torch_fx_text import module_of, text_of

    traced = torch.fx.symbolic_trace(eval(f"lambda x: {body}", {"torch": torch, "math": math}))
    assert text_of(module_of(text_of(traced.graph)).graph) == text_of(traced.graph)


@needs("tinygrad")
def test_tinygrad_s_rules_are_the_items_of_a_matcher(project):
    result = project.copy("preset_tinygrad").write("passcov.toml", 'preset = "tinygrad"').run()
    assert len(result["passes"]) == 5
    assert {found["where"]: found["verdict"] for found in result["passes"].values()} == {
        "algebra.py:19": "caught",
        "algebra.py:6": "caught",
        "algebra.py:7": "missed",
        "algebra.py:8": "never-fired",
        "algebra.py:9": "never-called",
    }


@needs("pytensor")
def test_pytensor_s_rewrites_are_listed_once_and_those_of_a_loop_are_apart(project):
    result = project.copy("preset_pytensor").write("passcov.toml", 'preset = "pytensor"').run()
    assert verdicts(result) == {"double_negation": "caught", "log_exp": "missed", "sinh_arcsinh": "never-fired"}


@needs("onnxscript")
def test_onnxscript_s_commuted_copies_count_for_their_rule(project):
    result = project.copy("preset_onnxscript").write("passcov.toml", 'preset = "onnxscript"').run()
    assert verdicts(result) == {"negations": "missed", "add_back": "caught", "log_exp": "never-fired"}
    assert result["passes"]["add_back"]["where"] == "algebra.py:9"
