"""What people do to a model after exporting it. Each function reads `source` and writes `target`."""

import onnx
import onnxruntime as ort
from onnxruntime import quantization as q
from onnxruntime.quantization.matmul_nbits_quantizer import DefaultWeightOnlyQuantConfig, MatMulNBitsQuantizer
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model


def session_for(model, level=ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED, saved_as=""):
    options = ort.SessionOptions()
    options.graph_optimization_level, options.optimized_model_filepath = level, str(saved_as)
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def optimise(source, target, architecture):
    # The level above this one writes layouts that suit only the processor at hand.
    session_for(source, saved_as=target)


def fuse(source, target, architecture):
    optimize_model(str(source), architecture.kind, opt_level=0).save_model_to_file(str(target))


def fuse_with_separate_heads(source, target, architecture):
    options = FusionOptions(architecture.kind)
    options.use_multi_head_attention = True
    optimize_model(str(source), architecture.kind, optimization_options=options, opt_level=0).save_model_to_file(str(target))


def bare(source):
    """The quantisers refuse shapes that disagree with ONNX's own inference, as some of PyTorch's do."""
    model = onnx.load(source)
    del model.graph.value_info[:]
    return model


#: ONNX's inference knows no types past an operator of com.microsoft.
FLOATS = {"DefaultTensorType": onnx.TensorProto.FLOAT}


def quantise_dynamically(source, target, architecture):
    model = bare(source)
    has_convolution = any(node.op_type == "Conv" for node in model.graph.node)
    weights = q.QuantType.QUInt8 if has_convolution else q.QuantType.QInt8
    q.quantize_dynamic(model, target, per_channel=not has_convolution, weight_type=weights, extra_options=FLOATS)


class Calibration(q.CalibrationDataReader):
    def __init__(self, architecture):
        self.batches = ({name: x.numpy() for name, x in architecture.inputs(0).items()} for _ in range(2))

    def get_next(self):
        return next(self.batches, None)


def quantise_statically(form, activations, per_channel):
    def quantise(source, target, architecture):
        # A mask's -3e38 would take the whole range of a byte, so a transformer keeps all but its products in floats.
        only = ["MatMul", "Gemm", "Conv"] if architecture.kind else None
        options = dict(quant_format=form, activation_type=activations, per_channel=per_channel, op_types_to_quantize=only)
        q.quantize_static(bare(source), target, Calibration(architecture), **options)

    return quantise


def quantise_to_four_bits(source, target, architecture):
    model = onnx.load(source)
    # Blocks of embeddings need opset 21, to which the quantiser would move a model without converting it.
    has_int4 = any(opset.domain == "" and opset.version >= 21 for opset in model.opset_import)
    operators = ("MatMul", "Gather") if has_int4 else ("MatMul",)
    config = DefaultWeightOnlyQuantConfig(block_size=32, is_symmetric=not has_int4, op_types_to_quantize=operators)
    quantiser = MatMulNBitsQuantizer(model, algo_config=config)
    quantiser.process()
    quantiser.model.save_model_to_file(str(target))


def is_transformer(architecture):
    return architecture.kind is not None


def is_smooth(architecture):
    return not architecture.selects


#: For each variant: the one that it is made from, how, and which architectures it suits.
VARIANTS = {
    "optimised": ("plain", optimise, lambda architecture: True),
    "fused": ("plain", fuse, is_transformer),
    "fused-heads": ("plain", fuse_with_separate_heads, lambda architecture: architecture.fuses_attention),
    "dynamic": ("plain", quantise_dynamically, is_smooth),
    "dynamic-optimised": ("dynamic", optimise, is_smooth),
    "fused-dynamic": ("fused", quantise_dynamically, is_transformer),
    "qdq": ("plain", quantise_statically(q.QuantFormat.QDQ, q.QuantType.QInt8, True), is_smooth),
    "qoperator": ("plain", quantise_statically(q.QuantFormat.QOperator, q.QuantType.QUInt8, False), is_smooth),
    "4bit": ("plain", quantise_to_four_bits, is_transformer),
}
