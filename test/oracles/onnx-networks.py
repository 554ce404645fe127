"""Writes networks of the common kinds, with random weights, as exporters of several opsets would spell them.

Arguments: a folder, and how many times larger than the smallest to make them. Prints each file's name and input shape.
"""
import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSETS = [7, 10, 11, 13, 18, 21]


class Builder:
    def __init__(self, opset):
        self.opset, self.nodes, self.weights = opset, [], []
        self.random = np.random.default_rng(opset)

    def op(self, kind, *inputs, outputs=1, **attributes):
        """Any input that is not a name becomes an initializer."""
        names = [f"{kind}{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(kind, [self.name(given) for given in inputs], names, **attributes))
        return names[0] if outputs == 1 else names

    def name(self, given):
        if isinstance(given, str):
            return given
        array = np.asarray(given)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def moved(self, kind, since, x, lists, **attributes):
        """An operator whose `lists` were attributes until the opset `since`, and inputs from then on."""
        if self.opset < since:
            return self.op(kind, x, **lists, **attributes)
        return self.op(kind, x, *lists.values(), **attributes)

    def normal(self, *shape, fan=25):
        return self.random.normal(0, fan**-0.5, shape)

    def conv(self, x, channels, filters, kernel=1, stride=1, group=1, normalized=True):
        weights = self.normal(filters, channels // group, kernel, kernel, fan=channels // group * kernel**2)
        window = dict(pads=[kernel // 2] * 4, strides=[stride] * 2, group=group)
        if not normalized:
            return self.op("Conv", x, weights, self.normal(filters), **window)
        scale, bias, mean, variance = self.normal(4, filters)
        return self.op("BatchNormalization", self.op("Conv", x, weights, **window), 1 + scale, bias, mean, 1 + variance**2)

    def dense(self, x, depth, columns):
        return self.op("Add", self.op("MatMul", x, self.normal(depth, columns, fan=depth)), self.normal(columns))

    def classify(self, x, channels):
        pooled = self.op("Flatten", self.op("GlobalAveragePool", x))
        return self.op("Softmax", self.op("Gemm", pooled, self.normal(10, channels), self.normal(10), transB=1))

    def layer_norm(self, x, width):
        scale, bias = 1 + self.normal(width), self.normal(width)
        if self.opset >= 17:
            return self.op("LayerNormalization", x, scale, bias)
        centred = self.op("Sub", x, self.op("ReduceMean", x, axes=[-1]))
        variance = self.op("ReduceMean", self.op("Pow", centred, 2.0), axes=[-1])
        unit = self.op("Div", centred, self.op("Sqrt", self.op("Add", variance, 1e-5)))
        return self.op("Add", self.op("Mul", unit, scale), bias)

    def gelu(self, x):
        if self.opset >= 20:
            return self.op("Gelu", x)
        if self.opset < 9:
            return self.op("Mul", x, self.op("Sigmoid", self.op("Mul", x, 1.702)))
        return self.op("Mul", self.op("Mul", x, self.op("Add", self.op("Erf", self.op("Div", x, 2**0.5)), 1.0)), 0.5)

    def double(self, x, mode):
        scales = [1.0, 1.0, 2.0, 2.0]
        if self.opset < 10:
            return self.op("Upsample", x, scales=scales, mode=mode)
        return self.op("Resize", x, *([np.zeros(0)] if self.opset > 10 else []), scales, mode=mode)


def resnet(b, size):
    width = 8 * size
    x = b.op("Relu", b.conv("x", 3, width, 7, 2))
    x = b.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage in range(4):
        stride = 2 if stage else 1
        skip = b.conv(x, width, width * 2, 1, 2) if stage else x
        x = b.op("Relu", b.conv(x, width, width * stride, 3, stride))
        width *= stride
        x = b.op("Relu", b.op("Add", b.conv(x, width, width, 3), skip))
    return b.classify(x, width), [1, 3, 28 * size, 28 * size]


def mobilenet(b, size):
    def relu6(x):
        return b.moved("Clip", 11, x, dict(min=0.0, max=6.0))

    def hard_swish(x):
        return b.op("HardSwish", x) if b.opset >= 14 else b.op("Mul", x, b.op("HardSigmoid", x, alpha=1 / 6))

    width = 2 * size
    x = hard_swish(b.conv("x", 3, width, 3, 2))
    for block, kernel in enumerate([3, 3, 5, 5, 3, 3, 5, 5]):
        stride, wide = 2 - block % 2, 4 * width
        y = relu6(b.conv(relu6(b.conv(x, width, wide)), wide, wide, kernel, stride, wide))
        squeezed = b.op("Relu", b.conv(b.op("GlobalAveragePool", y), wide, width, normalized=False))
        y = b.op("Mul", y, b.op("HardSigmoid", b.conv(squeezed, width, wide, normalized=False)))
        if stride == 2:
            width += width // 2
        y = b.conv(y, wide, width)
        x = y if stride == 2 else b.op("Add", x, y)
    return b.classify(x, width), [1, 3, 28 * size, 28 * size]


def transformer(b, size):
    heads, width, length = 4, 48 * size, 16 * size - 3
    x = "x"
    for _ in range(2):
        batch = b.moved("Unsqueeze", 13, b.op("Gather", b.op("Shape", x), 0), dict(axes=[0]))
        by_head = b.op("Concat", batch, [-1, heads, width // heads], axis=0)
        parts = b.moved("Split", 13, b.dense(x, width, 3 * width), dict(split=[width] * 3), axis=2, outputs=3)
        orders = [[0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]]
        q, k, v = [b.op("Transpose", b.op("Reshape", part, by_head), perm=order) for part, order in zip(parts, orders)]
        scores = b.op("Div", b.op("MatMul", q, k), (width / heads) ** 0.5)
        scores = b.op("Softmax", b.op("Add", scores, np.triu(np.full((length, length), -1e4), 1)), axis=3)
        mixed = b.op("Reshape", b.op("Transpose", b.op("MatMul", scores, v), perm=[0, 2, 1, 3]), [0, 0, -1])
        x = b.layer_norm(b.op("Add", b.dense(mixed, width, width), x), width)
        x = b.layer_norm(b.op("Add", b.dense(b.gelu(b.dense(x, width, 4 * width)), 4 * width, width), x), width)
    return x, [1, length, width]


def tagger(b, size):
    hidden = 16 * size
    x = b.op("Transpose", "x", perm=[1, 0, 2])
    for _ in range(2):
        weights = [b.normal(2, 4 * hidden, depth, fan=depth) for depth in [2 * hidden, hidden]]
        y = b.op("LSTM", x, *weights, b.normal(2, 8 * hidden), hidden_size=hidden, direction="bidirectional")
        x = b.op("Reshape", b.op("Transpose", y, perm=[0, 2, 1, 3]), [0, 0, -1])
    return b.op("LogSoftmax", b.dense(x, 2 * hidden, 17), axis=2), [2, 9 * size, 2 * hidden]


def unet(b, size):
    def level(x, channels, width, ups):
        x = b.op("LeakyRelu", b.conv(x, channels, width, 3))
        if not ups:
            return x
        pool = "AveragePool" if len(ups) == 2 else "MaxPool"
        low = level(b.op(pool, x, kernel_shape=[2, 2], strides=[2, 2]), width, 2 * width, ups[1:])
        if ups[0] == "learned":
            high = b.op("ConvTranspose", low, b.normal(2 * width, 2 * width, 2, 2, fan=2 * width), strides=[2, 2])
        else:
            high = b.double(low, ups[0])
        return b.op("Relu", b.conv(b.op("Concat", x, high, axis=1), 3 * width, width, 3))

    y = level("x", 3, 2 * size, ["linear", "learned", "nearest"])
    return b.op("Sigmoid", b.conv(y, 2 * size, 1, normalized=False)), [1, 3, 16 * size, 24 * size]


def detector(b, size):
    def silu(x):
        return b.op("Mul", x, b.op("Sigmoid", x))

    x, channels = "x", 3
    for width in [2 * size, 4 * size, 8 * size]:
        halves = dict(split=[width // 2] * 2)
        left, right = b.moved("Split", 13, silu(b.conv(x, channels, width, 3, 2)), halves, axis=1, outputs=2)
        inner = b.op("Add", right, silu(b.conv(right, width // 2, width // 2, 3)))
        x, channels = silu(b.conv(b.op("Concat", left, right, inner, axis=1), width * 3 // 2, width)), width
    pooled = b.op("MaxPool", x, kernel_shape=[5, 5], pads=[2] * 4)
    x = b.moved("Pad", 11, b.op("Concat", x, pooled, axis=1), dict(pads=[0, 0, 1, 1] * 2), mode="reflect")
    rows = b.op("Transpose", b.op("Reshape", b.conv(x, 2 * channels, 18), [1, 3, 6, -1]), perm=[0, 1, 3, 2])
    boxes = b.moved("Slice", 10, rows, dict(starts=[2], ends=[2**63 - 1], axes=[3]))
    return b.op("Sigmoid", boxes), [1, 3, 40 * size, 32 * size]


def write(folder, network, opset, size):
    b = Builder(opset)
    result, shape = network(b, size)
    b.nodes.append(helper.make_node("Identity", [result], ["y"]))
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", *shape[1:]])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    graph = helper.make_graph(b.nodes, network.__name__, [x], [y], b.weights)
    name = f"{network.__name__}-{opset}.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10), folder / name)
    return {"name": name, "shape": shape}


if __name__ == "__main__":
    folder, size = Path(sys.argv[1]), int(sys.argv[2])
    networks = [resnet, mobilenet, transformer, tagger, unet, detector]
    print(json.dumps([write(folder, network, opset, size) for network in networks for opset in OPSETS]))
