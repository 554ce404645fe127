"""Lists ONNX's node tests with what each needs, as the onnx package itself reads them."""
import json
from pathlib import Path

import onnx
from onnx import TensorProto as T

OUR_TYPES = {T.DOUBLE, T.FLOAT, T.FLOAT16, T.INT64, T.INT32, T.INT16, T.INT8, T.UINT64, T.UINT32, T.UINT16, T.UINT8, T.BOOL}


def graphs_in(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def is_reducing_scatter(node):
    return node.op_type.startswith("Scatter") and any(a.name == "reduction" and a.s != b"none" for a in node.attribute)


def describe(folder):
    graphs = list(graphs_in(onnx.load(folder / "model.onnx").graph))
    nodes = [node for graph in graphs for node in graph.node]
    attributes = [attribute for node in nodes for attribute in node.attribute]
    types = {port.type.tensor_type.elem_type for graph in graphs for port in [*graph.input, *graph.output] if port.HasField("type")}
    types |= {attribute.t.data_type for attribute in attributes if attribute.HasField("t")}
    types |= {attribute.i for attribute in attributes if attribute.name == "to"}
    return {
        "name": folder.name,
        "folder": str(folder),
        "ops": sorted({f"{node.domain}.{node.op_type}".lstrip(".") for node in nodes}),
        "hasOurTypes": types <= OUR_TYPES,
        "hasOurModes": "training" not in folder.name and not any(map(is_reducing_scatter, nodes)),
    }


folders = sorted((Path(onnx.__file__).parent / "backend/test/data/node").iterdir())
print(json.dumps({"latestOpset": onnx.defs.onnx_opset_version(), "cases": [describe(folder) for folder in folders]}))
