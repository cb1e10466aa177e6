"""The wheel holds all of the tool. An editable install would hide a package or a data file that it lacks."""

import tomllib
from fnmatch import fnmatch
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
SOURCE = REPOSITORY / "mutation"
SETUPTOOLS = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["tool"]["setuptools"]


def package_in(folder):
    return ".".join(["passcov", *folder.relative_to(SOURCE).parts])


def test_every_package_is_listed():
    found = {package_in(file.parent) for file in SOURCE.rglob("__init__.py")}
    assert set(SETUPTOOLS["packages"]) == found | SETUPTOOLS["package-dir"].keys()


def test_every_data_file_is_listed():
    def is_listed(file):
        folders = [folder for folder in file.parents if folder.is_relative_to(SOURCE)]
        return any(
            fnmatch(str(file.relative_to(folder)), pattern)
            for folder in folders
            for pattern in SETUPTOOLS["package-data"].get(package_in(folder), ())
        )

    data = [file for file in SOURCE.rglob("*") if file.suffix in (".css", ".html", ".js", ".json", ".sh", ".typed")]
    assert data
    assert [file for file in data if not is_listed(file)] == []
