"""Times native NumPy on the cases read from standard input. Arguments: the file of values, and a folder for results."""

import json
import math
import sys
import timeit

import numpy as np

values = np.fromfile(sys.argv[1])
seconds = []
for index, case in enumerate(json.load(sys.stdin)):
    ends = np.cumsum([math.prod(shape) for shape in case["shapes"]])
    inputs = [run.reshape(shape).astype(case["dtype"]) for run, shape in zip(np.split(values, ends), case["shapes"])]
    function = (lambda a: a.T.copy()) if case["op"] == "transposed" else getattr(np, case["op"])
    options = {"axis": case["axis"]} if "axis" in case else {}
    timer = timeit.Timer(lambda: function(*inputs, **options))
    repeats = math.ceil(0.01 / min(timer.repeat(3, 1)))
    seconds.append([total / repeats for total in timer.repeat(9, repeats)])
    np.asarray(function(*inputs, **options), dtype=np.float64).tofile(f"{sys.argv[2]}/{index}")
print(json.dumps(seconds))
