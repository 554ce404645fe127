"""Evaluates the NumPy side of numpy.ts: questions on standard input, answers on standard output."""

import base64
import json
import sys
import warnings

import numpy as np

# Anything else, such as a NameError, is a mistake in the test and stops the run.
REFUSALS = (ValueError, TypeError, IndexError, ArithmeticError, np.linalg.LinAlgError)


def precise(function, *arrays):
    """function(*arrays) in its usual dtype, but worked out in long double when that dtype is a float."""
    usual = np.asarray(function(*arrays))
    if usual.dtype.kind not in "fc":
        return usual
    wide = np.clongdouble if any(map(np.iscomplexobj, arrays)) else np.longdouble
    return np.asarray(function(*(np.asarray(array, wide) for array in arrays))).astype(usual.dtype)


def decode(value):
    if isinstance(value, list):
        return tuple(map(decode, value))
    if not isinstance(value, dict):
        return value
    if "int" in value:
        return int(value["int"])
    if "float" in value:
        return float(value["float"])
    return np.frombuffer(base64.b64decode(value["bytes"]), value["dtype"]).reshape(value["shape"]).copy()


def encode(array):
    return {"dtype": array.dtype.name, "shape": array.shape, "bytes": base64.b64encode(array.tobytes()).decode()}


def arrays_in(result):
    return [np.asarray(part) for part in (result if isinstance(result, (tuple, list)) else [result])]


def answer(question, names):
    try:
        arrays = arrays_in(eval(question["numpy"], names))
    except REFUSALS as error:
        return {"error": repr(error)}
    result = {"arrays": [encode(array) for array in arrays]}
    if "scale" in question:
        scale = np.asarray(eval(question["scale"], names), np.float64)
        result["scales"] = [encode(np.broadcast_to(scale, array.shape)) for array in arrays]
    return result


def main():
    warnings.simplefilter("ignore")
    request = json.load(sys.stdin)
    shared = {"np": np, "precise": precise}
    exec(request["prelude"], shared)
    answers = {
        name: [answer(question, shared | {key: decode(value) for key, value in trial.items()}) for trial in question["trials"]]
        for name, question in request["questions"].items()
    }
    json.dump(answers, sys.stdout)


main()
