"""How the MLIR preset deletes a pass from a command line, and reads the tool's logs."""

import shlex

import pytest

from passcov.presets.mlir.command_line import CommandLine
from passcov.presets.mlir.deletion import Deletion
from passcov.presets.mlir.listing import listing_in
from passcov.presets.mlir.logs import Banners, executions_in

PASSES = {"canonicalize", "cse", "cse-more", "inline", "repeat", "tile"}
PIPELINES = {"tidy"}
# What a tool dumps for each option that it is asked about.
DUMPS = {
    "--tidy": "builtin.module(\n  canonicalize{ top-down=true},\n  func.func(\n    cse\n  )\n)",
    "--cse": "builtin.module(\n  cse\n)",
    "--tile=size=2": "builtin.module(\n  func.func(\n    tile{size=2 }\n  )\n)",
    "--pass-pipeline=builtin.module(builtin.module(tidy))": (
        "builtin.module(\n  builtin.module(\n    canonicalize,\n    cse\n  )\n)"
    ),
    "--pass-pipeline=builtin.module(builtin.module(canonicalize,cse))": "builtin.module(\n  builtin.module()\n)",
    "--pass-pipeline=any(their-pass)": "any(\n  their-pass{n=1}\n)",
    "--pass-pipeline=any(their-pipeline)": "any(\n  cse,\n  tile\n)",
}


def deletion_for(line):
    def errors_of(arguments):
        option = arguments[arguments.index("--dump-pass-pipeline") - 1]
        if option not in DUMPS:
            return "error: (refused)\n"
        return f"Pass Manager with 2 passes:\n{DUMPS[option]}\n\nwarning: (something)\n"

    return Deletion(CommandLine(shlex.split(line), PASSES | PIPELINES), PIPELINES, errors_of)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("in.mlir -cse --cse --cse=a=1 -cse-more", "in.mlir -cse-more"),
        ("-pass-pipeline='builtin.module(cse,inline, cse{a=1,2})'", "-pass-pipeline='builtin.module(inline)'"),
        ("-p 'builtin.module(func.func(cse),inline)' -o x", "-p='builtin.module(inline)' -o x"),
        ("--pass-pipeline ' builtin.module ( any( cse ) ) ' in.mlir", "in.mlir"),
        ("-inline='default-pipeline=cse max-iterations=1'", "-inline='default-pipeline= max-iterations=1'"),
        ("-inline='op-pipelines=func.func(cse,tile)'", "-inline='op-pipelines=func.func(tile)'"),
        (
            "-inline='op-pipelines=func.func(cse),gpu.func(tile)'",
            "-inline='op-pipelines=func.func(composite-fixed-point-pass),gpu.func(tile)'",
        ),
        ("""-repeat='pipeline="cse, tile"'""", """-repeat='pipeline="tile"'"""),
        (
            "-p='any(repeat{n=1 pipeline={any(cse,tile{a=1 b=2})}})'",
            "-p='any(repeat{n=1 pipeline={any(tile{a=1 b=2})}})'",
        ),
        ("-p='any(repeat{pipeline=repeat{pipeline=cse,tile}})'", "-p='any(repeat{pipeline=repeat{pipeline=tile}})'"),
        ("""-p='any(tile{label="}),cse,("},cse)'""", """-p='any(tile{label="}),cse,("})'"""),
    ],
)
def test_a_pass_is_deleted_wherever_it_stands(line, expected):
    assert deletion_for(line).of_direct({"cse"}) == shlex.split(expected)


@pytest.mark.parametrize(
    "line",
    [
        "cse -o cse -mlir-print-ir-after=cse -- -cse",
        "-o -cse",
        "-tile=name=cse -inline",
        "-p ' any( cse-more , tile{name=cse} ) '",
        "-pass-pipeline=''",
        "-pass-pipeline='any(,)'",
        "-pass-pipeline='any(tile{))'",
    ],
)
def test_a_command_line_that_does_not_run_the_pass_stays_as_it_is_written(line):
    assert deletion_for(line).of_direct({"cse"}) == shlex.split(line)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-inline", "-inline=default-pipeline="),
        ("-p='any(inline{max-iterations=1})'", "-p='any(inline{max-iterations=1 default-pipeline=})'"),
        ("-inline=default-pipeline=cse", "-inline=default-pipeline=cse"),
    ],
)
def test_the_inliner_loses_the_canonicalize_that_it_runs_unasked(line, expected):
    assert deletion_for(line).of_direct({"canonicalize"}) == shlex.split(expected)


def test_flags_beside_a_registered_pipeline_become_one_pipeline_with_their_nests():
    deletion = deletion_for("in.mlir -tile=size=2 -tidy -cse -o x")
    assert (deletion.direct, deletion.wired) == ({"tile", "tidy", "cse"}, {"canonicalize", "cse"})
    pipeline = "--pass-pipeline=builtin.module(func.func(tile{size=2 }),canonicalize{ top-down=true}%s)"
    assert deletion.of_all({"cse"}, set()) == [pipeline % "", "in.mlir", "-o", "x"]
    assert deletion.of_all(set(), {"cse"}) == [pipeline % ",cse", "in.mlir", "-o", "x"]


def test_unwired_leaves_a_nested_registered_pipeline_and_stays_where_it_is_named():
    deletion = deletion_for("-p='builtin.module(builtin.module(tidy),cse)'")
    assert deletion.of_all(set(), {"cse"}) == ["-p=builtin.module(builtin.module(canonicalize),cse)"]


def test_a_name_from_a_plugin_is_a_pipeline_if_it_is_spelled_as_other_passes():
    deletion = deletion_for("--load-pass-plugin x.so -p='any(their-pass,their-pipeline)'")
    assert deletion.wired == {"cse", "tile"}
    assert deletion.of_all({"cse"}, set())[-1] == "-p=any(their-pass,tile)"


def test_a_pipeline_whose_spelling_the_tool_refuses_is_noticed():
    assert not deletion_for("-tidy").do_pipelines_parse()
    assert deletion_for("-p='builtin.module(builtin.module(tidy))'").do_pipelines_parse()


def test_a_run_on_the_side_writes_none_of_the_tests_files():
    words = shlex.split("in.mlir -o out --log-actions-to log -mlir-print-ir-tree-dir=ir -mlir-print-ir-after-all -cse")
    assert CommandLine(words, PASSES).for_side_run("-x") == ["-x", "--mlir-disable-threading", "in.mlir", "-cse"]


def test_the_help_gives_passes_and_pipelines_without_their_options():
    lines = [
        "    Passes:",
        "      --cse      - Does one thing",
        "        --depth=<int> - An option",
        "    =none        - A value of an option",
        "      --tile     - Does another",
        "    Pass Pipelines:",
        "      --tidy     - Does both",
        "  --verify-each  - An option of the tool",
        "      --indented - Under that option",
    ]
    listing = listing_in("\n".join(lines))
    assert (listing.passes, listing.pipelines) == (["cse", "tile"], ["tidy"])


@pytest.mark.parametrize("title", ["(anonymous namespace)::{0} ({1})", "(anonymous namespace)::{0}: {1}{{a=(1) b=2}}"])
def test_banners_of_both_forms_say_what_ran_and_what_changed(title):
    passes = [("Before", "Tile", "tile"), ("Before", "Fuse", "fuse"), ("After", "Fuse Failed", "fuse")]
    errors = "".join(f"text// -----// IR Dump {when} {title.format(*names)} //----- //\n" for when, *names in passes)
    banners = Banners(errors)
    assert (banners.called, banners.fired) == ({"tile", "fuse"}, {"fuse"})
    assert banners.flags_of_class == {"(anonymous namespace)::Tile": {"tile"}, "(anonymous namespace)::Fuse": {"fuse"}}


def test_the_log_of_actions_says_which_pass_ran_which():
    begins = "[thread t] begins (no breakpoint) Action `pass-execution` running `{}` on Operation `func.func`".format
    ends = "[thread t] completed `pass-execution`"
    log = [begins("Outer"), begins("mlir::detail::OpToOpPassAdaptor"), begins("CSE"), ends, ends, ends, begins("Last")]
    assert executions_in("\n".join(log)) == {("", "Outer"), ("Outer", "CSE"), ("", "Last")}
