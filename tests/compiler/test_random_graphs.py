"""The device against the unoptimized interpreter, on random graphs. HYPOTHESIS_PROFILE=long runs many more."""

import os
from dataclasses import replace

import pytest
from compiler_checks import assert_device_agrees
from random_graphs import MOTIF_FOR_PASS, MOTIFS, awkward_inputs, elementwise, grow

from graphs import Device, Graph, gradient, parse, verify
from graphs.support import host_reason
from passes.pipeline import PIPELINE, optimize_graph

hypothesis = pytest.importorskip("hypothesis")
pytest.importorskip("scipy")
given, settings, st = hypothesis.given, hypothesis.settings, pytest.importorskip("hypothesis.strategies")

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(hypothesis.HealthCheck))
settings.register_profile("quick", SEEDED, max_examples=60, phases=[hypothesis.Phase.generate])
settings.register_profile("long", SEEDED, max_examples=10_000)
PROFILE = settings.get_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# A pass on its own leaves kernels as large as they are.
ROOMY_DEVICE = Device(max_parameter_bytes=2**31)

seeds = st.integers(0, 2**32 - 1)
steps = st.tuples(st.sampled_from(MOTIFS), seeds)
directions = pytest.mark.parametrize("direction", ["forward", "backward"])


def random_graph(recipe, direction):
    return grow(recipe) if direction == "forward" else gradient(grow(recipe, differentiable=True))


def with_host_fallback(graph):
    return Graph(tuple(replace(node, host=host_reason(node)) for node in graph.nodes), graph.outputs)


@directions
@settings(PROFILE)
@given(recipe=st.lists(steps, min_size=3, max_size=8), seed=seeds)
def test_the_pipeline_keeps_every_result(direction, recipe, seed):
    graph = random_graph(recipe, direction)
    hypothesis.note(graph)
    compiled = optimize_graph(graph)
    assert compiled.inputs == graph.inputs
    assert_device_agrees(graph, compiled, awkward_inputs(graph, seed))


@directions
@pytest.mark.parametrize("run_pass", PIPELINE, ids=lambda run_pass: run_pass.__name__)
@settings(PROFILE, max_examples=max(6, PROFILE.max_examples // 40))
@given(others=st.lists(steps, max_size=3), seed=seeds)
def test_each_pass_alone_keeps_every_result(run_pass, direction, others, seed):
    graph = random_graph([*others, (MOTIF_FOR_PASS.get(run_pass.__name__, elementwise), seed)], direction)
    hypothesis.note(graph)
    rewritten = run_pass(graph)
    verify(rewritten)
    assert_device_agrees(graph, with_host_fallback(rewritten), awkward_inputs(graph, seed), ROOMY_DEVICE)


@settings(PROFILE, max_examples=PROFILE.max_examples // 5)
@given(recipe=st.lists(steps, min_size=3, max_size=8), seed=seeds)
def test_a_compiled_graph_reads_back_and_compiles_again(recipe, seed):
    graph = grow(recipe)
    hypothesis.note(graph)
    compiled = optimize_graph(graph)
    assert parse(str(graph)) == graph
    assert parse(str(compiled)) == compiled
    assert_device_agrees(graph, optimize_graph(compiled), awkward_inputs(graph, seed))
