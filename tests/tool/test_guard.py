"""The guard on the project's files, with plain functions for its steps."""

import asyncio
import errno
import itertools
import os
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from file_states import add_submodule, displaced, state_of

from passcov.model.notes import Read, Wrote
from passcov.processes.guard import guard as guard_module
from passcov.processes.guard import watcher
from passcov.processes.guard.guard import Step, StepKind, guarding
from passcov.processes.guard.notices import naming_outputs
from passcov.project import copies
from passcov.project.snapshot import LARGEST_FILE
from passcov.support.errors import NoAnswerError
from passcov.support.files import draft_stem


@pytest.fixture
def root(project, monkeypatch):
    """A project with files, folders and a link, which is the working directory too."""
    project.write("golden.txt", "right").write("notes.txt", "first").write("data/deep/input", "1").write(".hidden", "2")
    (project.root / "link").symlink_to("golden.txt")
    monkeypatch.chdir(project.root)
    monkeypatch.setattr(guard_module, "_CALM_SECONDS", 0.0)
    return project.root


def write(name, text):
    Path(name).write_text(text)


def bless(text="wrong"):
    """As a test does that rewrites its golden file where the output differs. Gives what it has read."""
    found = Path("golden.txt").read_text()
    if found != text:
        write("golden.txt", text)
    return found


def once(action, then=lambda: None):
    """A step that always does `then`, and during whose first run a person does `action`."""
    pending = [action]

    def step():
        then()
        if pending:
            pending.pop()()

    return step


def replace_folder_by_link():
    shutil.move("data", "moved")
    os.symlink("moved", "data")


_numbers = itertools.count(10)
HARMS = {
    "bless": bless,
    "append": lambda: write("notes.txt", Path("notes.txt").read_text() + "more"),
    "vary": lambda: write(".hidden", str(next(_numbers))),
    "delete": lambda: shutil.rmtree("data"),
    "rename": lambda: os.rename("data/deep", "data/other"),
    "overwrite by renaming": lambda: os.replace("notes.txt", "golden.txt"),
    "chmod": lambda: (os.chmod("golden.txt", 0), os.chmod("data", 0o500)),
    "create": lambda: (os.makedirs("new/below"), write("new/below/file", "")),
    "create under a new name": lambda: write(f"core.{next(_numbers)}", ""),
    "relink": lambda: (os.remove("link"), os.symlink("notes.txt", "link")),
    "file to folder": lambda: (os.remove("notes.txt"), os.mkdir("notes.txt"), write("notes.txt/a", "")),
    "folder to file": lambda: (shutil.rmtree("data"), write("data", "")),
    "folder to link": replace_folder_by_link,
}


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("has_watches", [True, False])
def test_what_a_step_does_to_the_files_is_undone_before_the_next(root, harm, has_watches, monkeypatch, capsys):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "no watches left")

    if not has_watches:
        monkeypatch.setattr(watcher.INotify, "add_watch", refuse)
    before = state_of(root)
    with guarding(root) as guard:
        for _ in range(2):
            guard.call(StepKind.RISKY, HARMS[harm])
            assert state_of(root) == before
    assert capsys.readouterr().err.startswith("passcov: put back")


@pytest.mark.parametrize("harm", HARMS)
def test_a_persons_change_stays_whatever_it_is(root, harm, capsys):
    after = []
    with guarding(root) as guard:
        guard.call(StepKind.RISKY, once(lambda: (HARMS[harm](), after.append(state_of(root)))))
        guard.call(StepKind.RISKY, lambda: None)
    assert [state_of(root)] == after
    assert capsys.readouterr().err.startswith("passcov: left as it is")


def test_a_step_that_touches_nothing_runs_once(root):
    runs = []
    with guarding(root) as guard:
        guard.call(StepKind.RISKY, lambda: runs.append(Path("golden.txt").read_text()))
    assert runs == ["right"]
    assert not (root / ".passcov" / "displaced").exists()


def test_the_run_that_counts_found_the_files_as_they_were(root):
    with guarding(root) as guard:
        assert guard.call(StepKind.RISKY, bless) == "right"


def test_an_edit_to_a_file_that_the_step_does_not_use_is_never_taken_away(root):
    seen = []
    with guarding(root) as guard:
        edit = once(lambda: write("notes.txt", "second"), then=lambda: seen.append(os.path.getsize("notes.txt")))
        guard.call(StepKind.RISKY, edit)
    assert seen == [len("first"), len("second")]


@pytest.mark.parametrize("name", ["notes.txt", "golden.txt"])
def test_an_edit_during_a_step_that_writes_is_told_from_its_writing(root, name):
    with guarding(root) as guard:
        guard.call(StepKind.RISKY, once(lambda: write(name, "mine"), then=bless))
        guard.call(StepKind.RISKY, bless)
    assert {file: Path(file).read_text() for file in ("golden.txt", "notes.txt")} == {
        "golden.txt": "right",
        "notes.txt": "first",
        name: "mine",
    }


def test_an_edit_between_steps_is_what_a_later_one_is_undone_to(root):
    with guarding(root) as guard:
        write("golden.txt", "mine")
        guard.call(StepKind.RISKY, bless)
    assert Path("golden.txt").read_text() == "mine"


def test_what_an_interrupted_step_changed_is_put_back_kept_and_named(root, capsys):
    def interrupted():
        write("notes.txt", "whose?")
        write(".hidden", "a pass, edited")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), guarding(root) as guard:
        guard.keeper.note_passes([str(root / ".hidden")])
        guard.call(StepKind.RISKY, interrupted)
    assert (Path("notes.txt").read_text(), Path(".hidden").read_text()) == ("first", "a pass, edited")
    (line,) = (line for line in capsys.readouterr().err.splitlines() if line.startswith("passcov: notes.txt"))
    assert Path(line.split()[-1]).read_text() == "whose?"


def test_the_many_files_of_an_interrupted_step_share_one_line(root, capsys):
    def interrupted():
        for number in range(30):
            write(f"{number}.o", "built")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), guarding(root) as guard:
        guard.call(StepKind.RISKY, interrupted)
    (line,) = capsys.readouterr().err.splitlines()
    assert "and 25 more changed during a trial that was cut short" in line
    assert [file.read_text() for file in Path(line.split()[-1]).iterdir()] == 30 * ["built"]


def test_what_a_whole_plain_run_writes_stays_and_a_mutants_version_of_it_does_not(root):
    with guarding(root) as guard:
        guard.call(StepKind.WHOLE, lambda: write("golden.txt", "plain"))
        for text in ("one", "two"):
            guard.call(
                StepKind.RISKY, lambda text=text: write("golden.txt", text), lambda: write("golden.txt", "plain")
            )
            assert Path("golden.txt").read_text() == "plain"


def test_a_log_that_every_run_writes_soon_costs_no_repeat(root, capsys):
    runs = []

    def log():
        runs.append(len(runs))
        write("notes.txt", str(runs))

    with guarding(root) as guard:
        guard.call(StepKind.WHOLE, log)
        guard.call(StepKind.RISKY, log, control=log)
        runs.clear()
        guard.call(StepKind.RISKY, log, control=log)
    assert (runs, capsys.readouterr().err) == ([0], "")


@pytest.mark.parametrize(("is_read", "between_steps"), [(False, "a mutant's"), (True, "right")])
def test_an_output_that_no_test_reads_costs_no_repeat_and_is_put_back_at_the_end(root, is_read, between_steps):
    runs, path = [], str(root / "golden.txt")
    with guarding(root) as guard:
        guard.learn_outputs([Wrote(path), Read(path)] if is_read else [Wrote(path)])
        guard.call(StepKind.RISKY, lambda: runs.append(write("golden.txt", "a mutant's")))
        assert Path("golden.txt").read_text() == between_steps
    assert (len(runs) > 1, Path("golden.txt").read_text()) == (is_read, "right")


@pytest.mark.parametrize("kind", [StepKind.PART, StepKind.ENDING])
def test_some_of_the_tests_may_add_files_but_not_rewrite_a_source(root, kind):
    with guarding(root) as guard:
        guard.call(kind, lambda: (write("report.xml", ""), write("golden.txt", "only some cases")))
    assert (Path("golden.txt").read_text(), Path("report.xml").exists()) == ("right", True)


@pytest.mark.parametrize(
    ("kind", "name"), [(StepKind.PART, "golden.txt"), (StepKind.PART, ".hidden"), (StepKind.WHOLE, ".hidden")]
)
def test_lines_that_a_person_adds_to_an_input_are_an_edit_though_no_mutant_runs(root, kind, name):
    longer = Path(name).read_text() + " and more"
    with guarding(root) as guard:
        guard.keeper.note_passes([str(root / ".hidden")])
        guard.learn_outputs([Read(str(root / "golden.txt"))])
        guard.call(kind, once(lambda: write(name, longer)))
    assert (guard.edited, Path(name).read_text()) == ({name}, longer)


def test_passes_that_every_plain_run_generates_anew_are_no_edit(root):
    stamps = itertools.count(10)
    with guarding(root) as guard:
        guard.keeper.note_passes([str(root / ".hidden")])
        guard.call(StepKind.WHOLE, lambda: write(".hidden", str(next(stamps))))
    assert (guard.edited, guard.written_plainly) == (set(), {".hidden"})


def test_a_file_that_another_program_has_open_is_its_own(root):
    with open("notes.txt", "a", buffering=1) as log, guarding(root) as guard:
        guard.call(StepKind.RISKY, lambda: print("a line", file=log))
    assert Path("notes.txt").read_text() == "firsta line\n"


def test_a_step_that_read_what_its_neighbour_wrote_does_not_count(root):
    async def both(writers, readers):
        written, read = asyncio.Event(), asyncio.Event()

        async def writer():
            bless()
            written.set()
            await read.wait()

        async def reader():
            await written.wait()
            text = Path("golden.txt").read_text()
            read.set()
            return text

        return await asyncio.gather(readers.run(Step(StepKind.PART), reader), writers.run(Step(StepKind.RISKY), writer))

    with guarding(root) as guard, guarding(root) as of_other_command:
        assert asyncio.run(both(guard, guard))[0] == "right"
        assert asyncio.run(both(guard, of_other_command))[0] == "right"
        assert not guard.edited | of_other_command.edited
    assert Path("golden.txt").read_text() == "right"


def test_what_two_steps_write_into_one_file_together_is_no_persons_edit(root):
    async def appends():
        await asyncio.sleep(0)  # until both have started
        HARMS["append"]()
        await asyncio.sleep(0)

    async def both(guard):
        await asyncio.gather(*(guard.run(Step(StepKind.RISKY), appends) for _ in range(2)))

    with guarding(root) as guard:
        asyncio.run(both(guard))
    assert Path("notes.txt").read_text() == "first"


def test_another_commands_output_is_not_touched(root):
    def other_command():
        with naming_outputs(root, [Path("out/result.json")]):
            os.makedirs("out", exist_ok=True)
            write("out/result.json", "{}")

    with guarding(root) as guard:
        guard.call(StepKind.RISKY, other_command)
    assert Path("out/result.json").exists()


@pytest.mark.parametrize("name", ["result.json", "a" * 80 + ".json"])
def test_the_draft_of_another_commands_output_is_not_touched(root, name):
    draft = Path(f"{draft_stem(Path(name))}.4321")

    def other_command():
        with naming_outputs(root, [Path(name)]):
            write(str(draft), "{")

    with guarding(root) as guard:
        guard.call(StepKind.RISKY, other_command)
    assert draft.exists()


def test_a_file_is_mended_in_place_with_its_time(root):
    os.link("golden.txt", "../other name")
    os.utime("golden.txt", (1, 1))
    with guarding(root) as guard:
        guard.call(StepKind.RISKY, bless)
    assert (Path("../other name").read_text(), os.path.getmtime("golden.txt")) == ("right", 1)


def test_files_behind_a_link_are_guarded_and_an_environment_is_not(root, project):
    project.write("../shared/expected", "right").write("env/pyvenv.cfg", "").write("env/module.py", "old")
    os.symlink("../shared", "shared")
    with guarding(root) as guard:
        guard.call(StepKind.RISKY, lambda: (write("shared/expected", "wrong"), write("env/module.py", "new")))
    assert (project.read("../shared/expected"), project.read("env/module.py")) == ("right", "new")


def test_git_holds_what_it_has_byte_for_byte_and_the_rest_is_copied(root, project):
    project.write(".gitattributes", "notes.txt text eol=crlf").write(".gitignore", "built").write("built", "binary")
    Path("notes.txt").write_bytes(b"a line\r\n")
    add_submodule(project, "data")
    before = state_of(root)
    with guarding(root) as guard:
        kept = {file.read_bytes() for file in (root / ".passcov/snapshot/copies").iterdir()}
        names = ("notes.txt", "golden.txt", "link", "built", "data/deep/input")
        guard.call(StepKind.RISKY, lambda: list(map(os.remove, names)))
    assert kept == {b"a line\r\n", b"binary"}
    assert state_of(root) == before


def test_a_file_that_git_no_longer_holds_is_copied_then(root, project):
    with guarding(project.commit().root):
        pass
    shutil.rmtree(".git")
    with guarding(root) as guard:
        guard.call(StepKind.RISKY, bless)
    assert Path("golden.txt").read_text() == "right"


@pytest.mark.parametrize("limit", ["one file", "all files"])
def test_a_change_to_a_file_that_was_left_out_stops_the_run(root, limit, monkeypatch):
    Path("large").touch()
    os.truncate("large", LARGEST_FILE + 1 if limit == "one file" else 1000)
    monkeypatch.setattr(copies, "ALL_COPIES", 2 * LARGEST_FILE if limit == "one file" else 500)
    with pytest.raises(NoAnswerError, match="cannot be put back: large"), guarding(root) as guard:
        guard.call(StepKind.RISKY, lambda: (bless(), write("large", "")))
    assert Path("golden.txt").read_text() == "right"


def test_what_is_kept_is_private_and_is_no_test(root, project):
    with guarding(project.write("test_a.py", "def test_a(): pass").root) as guard:
        guard.call(StepKind.RISKY, lambda: write("test_a.py", "def test_b(): pass"))
    assert displaced(root) == {"def test_b(): pass"}
    for name in ("snapshot", "displaced"):
        assert stat.S_IMODE((root / ".passcov" / name).stat().st_mode) == 0o700
    assert not list((root / ".passcov").rglob("*.py"))


def test_watching_some_files_names_those_that_were_used(root):
    with watcher.watching_files(["golden.txt", "notes.txt"], watcher.ANY_USE) as used_files:
        assert used_files() == set()
        Path("notes.txt").read_text()
        assert used_files() == {"notes.txt"}


def test_watching_some_files_has_no_answer_where_one_cannot_be_watched(root):
    with watcher.watching_files(["golden.txt", "missing"], watcher.ANY_USE) as used_files:
        assert used_files() is None


KILLED = """
import os, pathlib, time
from passcov.processes.guard.guard import StepKind, guarding

def step():
    pathlib.Path("golden.txt").write_text("wrong")
    pathlib.Path("notes.txt").write_text("wrong")
    os.remove("data/deep/input")
    guard.keeper.changes()
    os._exit(9)

with guarding(pathlib.Path.cwd()) as guard:
    guard.call(StepKind.RISKY, step)
"""


def test_after_a_kill_the_next_command_puts_back_all_but_later_edits(root, project):
    subprocess.run([sys.executable, "-c", KILLED], env=project.env)
    write(".passcov/snapshot/ended", f"{time.time_ns()}\n")  # as the last reaper does
    ended = time.time_ns()
    while os.stat("notes.txt").st_ctime_ns <= ended:  # the clock of files may lag
        write("notes.txt", "mine")
    os.remove(".hidden")
    write("data/deep/new", "mine")
    said = project.passcov("report", code=2).err
    assert [project.read(name) for name in ("golden.txt", "data/deep/input")] == ["right", "1"]
    assert [project.read(name) for name in ("notes.txt", "data/deep/new")] == ["mine", "mine"]
    assert not Path(".hidden").exists()
    assert "golden.txt" in said
    assert displaced(root) == {"wrong", "first"}
    assert "killed" not in project.passcov("report", code=2).err
