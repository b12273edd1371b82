"""The one place that loads ONNX Runtime."""

import os
from typing import Any


def onnx_runtime() -> Any:
    # Its official builds report to their maker, unless told otherwise before they load.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def session_of(graph: bytes) -> Any:
    """On one core."""
    runtime = onnx_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        return runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no common base.
        raise ValueError(f"its networks cannot be run ({error})") from error
