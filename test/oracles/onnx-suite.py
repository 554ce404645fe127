"""Lists ONNX's node tests with what each needs, as the onnx package itself reads them."""
import json
import re
from pathlib import Path

import onnx
from onnx import TensorProto as T

OUT_OF_SCOPE = {
    "strings": "StringConcat StringNormalizer StringSplit RegexFullMatch".split(),
    "images": ["ImageDecoder"],
    "random draws": "Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike".split(),
}


def graphs_in(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def kind_of(port):
    """Such as ["optional", "sequence", "tensor"]."""
    kinds, inner = [], port.type
    while inner.WhichOneof("value") in ("optional_type", "sequence_type"):
        kinds.append(inner.WhichOneof("value").removesuffix("_type"))
        inner = getattr(inner, inner.WhichOneof("value")).elem_type
    return [*kinds, "tensor"]


def excuse_of(name, nodes, types):
    """Why a test may be refused, or None if it must pass."""
    type_names = {T.DataType.Name(code) for code in types}
    if any(node.domain not in ("", "ai.onnx") for node in nodes):
        return "other domains"
    if "STRING" in type_names:
        return "strings"
    if any(re.match("FLOAT[48]E", type_name) for type_name in type_names):
        return "floats of under 16 bits"
    if "training" in name:
        return "training"
    return next((why for why, ops in OUT_OF_SCOPE.items() if any(node.op_type in ops for node in nodes)), None)


def describe(folder):
    graphs = list(graphs_in(onnx.load(folder / "model.onnx").graph))
    nodes = [node for graph in graphs for node in graph.node]
    attributes = [attribute for node in nodes for attribute in node.attribute]
    types = {port.type.tensor_type.elem_type for graph in graphs for port in [*graph.input, *graph.output]}
    types |= {attribute.t.data_type for attribute in attributes if attribute.HasField("t")}
    types |= {attribute.i for attribute in attributes if attribute.name == "to"}
    return {
        "name": folder.name,
        "folder": str(folder),
        "ops": sorted({f"{node.domain}.{node.op_type}".lstrip(".") for node in nodes}),
        "inputs": [kind_of(port) for port in graphs[0].input],
        "outputs": [kind_of(port) for port in graphs[0].output],
        "excuse": excuse_of(folder.name, nodes, types),
    }


folders = sorted((Path(onnx.__file__).parent / "backend/test/data/node").iterdir())
print(json.dumps({"latestOpset": onnx.defs.onnx_opset_version(), "cases": [describe(folder) for folder in folders]}))
