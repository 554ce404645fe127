"""Answers a JSON list of resizes with ONNX's reference evaluator."""

import json
import sys

import numpy as np
from onnx import helper
from onnx.reference import ReferenceEvaluator

TYPES = {"x": np.float64, "roi": np.float64, "scales": np.float64, "sizes": np.int64}


def answer(case):
    inputs = {name: np.array(case[name], dtype) for name, dtype in TYPES.items() if name in case}
    names = [name if name in inputs else "" for name in TYPES]
    node = helper.make_node("Resize", names, ["y"], **case["attributes"])
    return ReferenceEvaluator(node).run(None, inputs)[0].tolist()


json.dump([answer(case) for case in json.load(sys.stdin)], sys.stdout)
