"""export.py FOLDER [NAME…]: writes FOLDER/NAME/EXPORTER.VARIANT.onnx for each architecture, exporter and variant.

Beside each model is an .npz file with arrays named CASE/ROLE/NAME. The roles are "input"; "optimised" and "literal", which
are ONNX Runtime's outputs with and without its graph optimisations; and "plain", its outputs for the model as exported.
Where a tool fails, or writes what ONNX Runtime cannot run or PyTorch disagrees with, there is a .failed file with
the reason instead.
"""

import contextlib
import io
import logging
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import torch
from architectures import ARCHITECTURES, BENCHMARKS
from onnx import numpy_helper
from torch.utils._pytree import tree_leaves
from variants import VARIANTS, bare, session_for


def randomise(module):
    """As initialised, biases are zero and scales one, which would hide a runtime that ignored them."""
    for name, values in module.state_dict(keep_vars=True).items():
        is_learnt = isinstance(values, torch.nn.Parameter) or "running_" in name
        if not is_learnt or not values.is_floating_point():
            continue
        if values.shape[1:].numel() > 1:
            values.data.normal_(0, values.shape[1:].numel() ** -0.5)
        elif name.endswith(("weight", "running_var", "layer_scale", "original0")):
            values.data.uniform_(0.7, 1.4)
        else:
            values.data.normal_(0, 0.1)


def export_by_tracing(architecture, inputs, path):
    names = dict(input_names=list(inputs), output_names=architecture.outputs, dynamic_axes=architecture.axes)
    torch.onnx.export(architecture.module, tuple(inputs.values()), path, dynamo=False, opset_version=17, **names)


def export_by_dynamo(architecture, inputs, path):
    shapes = tuple(dict.fromkeys(architecture.axes.get(name, {}), torch.export.Dim.AUTO) for name in inputs)
    names = dict(input_names=list(inputs), output_names=architecture.outputs, dynamic_shapes=(shapes,))
    # From opset 23 on, it writes Attention and RMSNormalization.
    opset = 23 if architecture.kind == "gpt2" else 21 if architecture.kind == "bert" else None
    torch.onnx.export(architecture.module, tuple(inputs.values()), path, opset_version=opset, verbose=False, **names)


EXPORTERS = {"torchscript": export_by_tracing, "dynamo": export_by_dynamo}


def feeds_for(session, inputs):
    """An exporter drops unused inputs, and the transformers optimiser narrows integer ones."""
    arrays = {port.name: inputs[port.name].numpy() for port in session.get_inputs()}
    return arrays | {port.name: np.int32(arrays[port.name]) for port in session.get_inputs() if "int32" in port.type}


def export_faithfully(exporter, architecture, inputs, path):
    """An exporter can write a model that is not the one it was given, and that would be no fair test."""
    EXPORTERS[exporter](architecture, inputs, path)
    session = session_for(path)
    wanted = tree_leaves(architecture.module.eval()(*inputs.values()))
    for got, values in zip(session.run(None, feeds_for(session, inputs)), wanted, strict=True):
        np.testing.assert_allclose(got, values.numpy(), rtol=1e-3, atol=1e-3)


def unsigned(path):
    """The same function, with 128 added to each signed byte and its zero point.

    On an x86 processor without VNNI, ONNX Runtime's sums saturate if the weights are signed, and it would be no oracle.
    """
    model = bare(path)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).view(np.uint8) ^ 128, tensor.name))
    return model.SerializeToString()


def record(path, plain, cases):
    """Saves ONNX Runtime's outputs. An exporter may have fixed an open axis, so only the traced case has to run."""
    literal = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    model = unsigned(path)
    sessions = dict(optimised=session_for(model), literal=session_for(model, literal), plain=session_for(plain))
    arrays = {}
    for case, inputs in enumerate(cases):
        found = {}
        try:
            for role, session in sessions.items():
                feeds = feeds_for(session, inputs)
                outputs = zip(session.get_outputs(), session.run(None, feeds))
                found |= {f"{case}/{role}/{port.name}": values for port, values in outputs}
                if role == "optimised":
                    found |= {f"{case}/input/{name}": values for name, values in feeds.items()}
        except Exception:
            if case == 0:
                raise
        else:
            arrays |= found
    np.savez(path.with_suffix(".npz"), **arrays)


def attempt(path, write, plain, cases):
    """Makes one model, unless an earlier run has tried to, and says if it is there."""
    done, failed = path.with_suffix(".npz"), path.with_suffix(".failed")
    if not done.exists() and not failed.exists():
        torch.manual_seed(1)
        try:
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
                write()
            record(path, plain, cases)
        except Exception as error:
            failed.write_text(f"{type(error).__name__}: {error}\n")
            path.unlink(missing_ok=True)
    return done.exists()


def export(folder, make, exporters, variants):
    began = time.time()
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    architecture = make()
    randomise(architecture.module.eval())
    cases = [architecture.inputs(case) for case in range(2)]
    for exporter in exporters:
        path_of = lambda variant: folder / f"{exporter}.{variant}.onnx"
        plain = path_of("plain")
        if not attempt(plain, lambda: export_faithfully(exporter, architecture, cases[0], plain), plain, cases):
            continue
        for variant in variants:
            source, change, suits = VARIANTS[variant]
            if suits(architecture) and path_of(source).exists():
                attempt(path_of(variant), lambda: change(path_of(source), path_of(variant), architecture), plain, cases)
    failures = " ".join(sorted(path.stem for path in folder.glob("*.failed"))) or "none"
    print(f"{folder.name}: {len(list(folder.glob('*.npz')))} models, {time.time() - began:.0f} s; failed: {failures}", flush=True)


def main(root, *names):
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch.set_grad_enabled(False)
    for name in names or ARCHITECTURES:
        if name == "benchmarks":
            for model, (make, variants) in BENCHMARKS.items():
                export(Path(root, name, model), make, ["torchscript"], variants)
        else:
            export(Path(root, name), ARCHITECTURES[name], EXPORTERS, VARIANTS)


if __name__ == "__main__":
    main(*sys.argv[1:])
