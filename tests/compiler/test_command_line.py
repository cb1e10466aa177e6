import pytest

from graphs import gradient, parse
from passes.__main__ import main
from passes.pipeline import PIPELINE

TEXT = "graph v1\n%x = input(type=float32[2])\n%y = relu(%x)\n%unused = neg(%x)\nreturn %y\n"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "model.graph"
    path.write_text(TEXT)
    return path


def test_reports_on_each_pass_and_ends_with_a_graph_that_reads_back(file, capsys):
    assert main([str(file)]) == 0
    printed = capsys.readouterr().out
    assert all(f"# {run_pass.__name__}: " in printed for run_pass in PIPELINE)
    assert "# merge_views: no change\n" in printed
    assert parse(printed).inputs == parse(TEXT).inputs


def test_shows_the_lines_that_a_pass_changed_and_draws_them(file, capsys, monkeypatch, tmp_path):
    def drop_neg(graph):
        return parse(str(graph).replace("%unused", "# %unused"))

    monkeypatch.setattr("passes.__main__.PIPELINE", [drop_neg, drop_neg])
    main([str(file), "--dot", str(tmp_path / "drawings")])
    report = "# drop_neg: 3 -> 2 nodes\n#   - %unused = neg(%x) : float32[2]\n# drop_neg: no change\ngraph v1\n"
    assert capsys.readouterr().out.startswith(report)
    assert sorted(path.name for path in (tmp_path / "drawings").iterdir()) == ["00-input.dot", "01-drop_neg.dot"]


def test_optimizes_the_backward_graph_quietly(file, capsys):
    main([str(file), "--backward", "--quiet"])
    printed = capsys.readouterr().out
    assert printed.startswith("graph v1\n")
    assert parse(printed).inputs == gradient(parse(TEXT)).inputs


def test_reads_a_file_saved_on_windows(file, capsys):
    file.write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    assert main([str(file)]) == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file or directory"),
        (TEXT.encode("utf-16"), "this is not UTF-8 text; save it as UTF-8"),
        (TEXT.replace("relu", "rleu").encode(), "line 3, column 6: %y (rleu): unknown op; did you mean relu?"),
    ],
    ids=["missing", "utf-16", "misspelt"],
)
def test_a_bad_file_gets_one_line_and_exit_code_2(tmp_path, capsys, content, message):
    path = tmp_path / "bad.graph"
    if content:
        path.write_bytes(content)
    with pytest.raises(SystemExit) as raised:
        main([str(path)])
    assert (raised.value.code, capsys.readouterr().err) == (2, f"{path}: {message}\n")
