"""Tells passcov how to switch one of ONNX Runtime's optimizers off, and for which names that has an effect."""

import os
import re
import tempfile
from unittest import mock

import onnx.parser
import onnxruntime

PROBE = '<ir_version: 8, opset_import: ["" : 17]> probe (float[2] x) => (float[2] y) { y = Relu(x) }'
INFO = 1


def disabled(name):
    """A context in which every new session leaves this optimizer out."""
    start = onnxruntime.InferenceSession.__init__

    def start_without(session, *arguments, disabled_optimizers=None, **options):
        start(session, *arguments, disabled_optimizers={name, *(disabled_optimizers or ())}, **options)

    return mock.patch.object(onnxruntime.InferenceSession, "__init__", start_without)


def transformers():
    """Those that run, and stop running when they are disabled. A few run regardless."""
    usual = _transformers_run(without=set())
    return usual - _transformers_run(without=usual)


def _transformers_run(without):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = INFO
    model = onnx.parser.parse_model(PROBE).SerializeToString()
    # Native code writes the log, past `sys.stderr`.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        stderr = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], disabled_optimizers=without)
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        log.seek(0)
        return set(re.findall(r"GraphTransformer (\w+) modified", log.read()))
