"""Which modules `init` takes for the compiler's own, and by which names."""

import pytest

from passcov.init.suite_support import without_support_for_tests
from passcov.project.modules import project_modules


def test_a_module_that_is_named_for_tests_is_the_compilers_only_if_that_imports_it_or_it_lies_among_passes(tmp_path):
    sources = dict.fromkeys(["testcases/parts", "mocks", "testing", "transforms/test_unroll"], "")
    for name, source in (sources | {"main": "from .testing import hook"}).items():
        file = tmp_path / "kiln" / f"{name}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source)
    kept = without_support_for_tests(project_modules(tmp_path))
    assert kept.keys() == {"kiln.main", "kiln.testing", "kiln.transforms.test_unroll"}


@pytest.mark.parametrize(("imported", "module"), [("kiln.fold", "kiln.fold"), ("src.kiln.fold", "src.kiln.fold")])
def test_a_source_folder_with_an_init_file_is_a_package_only_if_the_tests_import_it_so(tmp_path, imported, module):
    (tmp_path / "src" / "kiln").mkdir(parents=True)
    for name in ("__init__", "kiln/__init__", "kiln/fold"):
        (tmp_path / "src" / f"{name}.py").touch()
    (tmp_path / "test_fold.py").write_text(f"import {imported}\n")
    assert [name for name in project_modules(tmp_path) if name.endswith("fold")] == [module]


def test_one_test_that_imports_through_the_source_folder_does_not_make_it_a_package(tmp_path):
    (tmp_path / "src" / "kiln").mkdir(parents=True)
    for name in ("__init__", "kiln/__init__", "kiln/fold"):
        (tmp_path / "src" / f"{name}.py").touch()
    for name, module in {"a": "kiln.fold", "b": "kiln.fold", "c": "src.kiln.fold"}.items():
        (tmp_path / f"test_{name}.py").write_text(f"import {module}\n")
    assert "kiln.fold" in project_modules(tmp_path)
