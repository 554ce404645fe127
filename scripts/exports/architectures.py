"""The architectures to export. Each is the real class at a tiny size, unless its name is in BENCHMARKS."""

from dataclasses import dataclass, field, replace
from typing import Callable

import torch
import torch.nn.functional as F
import torchvision
import transformers as hf
from torch import nn
from torchvision import models
from torchvision.models import detection

VOCABULARY = 96


@dataclass
class Architecture:
    module: nn.Module
    #: Gives the inputs by name. Case 0 is the one that is traced, and case 1 has other extents along the open axes.
    inputs: Callable[[int], dict]
    outputs: list
    #: The names of each input's open axes.
    axes: dict = field(default_factory=dict)
    #: What ONNX Runtime's transformers optimiser calls it.
    kind: str | None = None
    #: It keeps the best boxes, which one flipped rounding would change, so it is not quantised.
    selects: bool = False
    #: The transformers optimiser finds its attention, which it can then write in two ways.
    fuses_attention: bool = False


class Call(nn.Module):
    """A module whose inputs and outputs are the flat lists that an exporter needs."""

    def __init__(self, inner, call):
        super().__init__()
        self.inner, self.call = inner, call

    def forward(self, *inputs):
        return self.call(self.inner, *inputs)


def on_images(module, call=lambda net, x: net(x), outputs=("output",), size=32, **traits):
    inputs = lambda case: {"pixel_values": torch.randn(2 + case, 3, size, size)}
    return Architecture(Call(module, call), inputs, list(outputs), {"pixel_values": {0: "batch"}}, **traits)


def on_one_image(module, call, outputs):
    inputs = lambda case: {"image": torch.rand(1, 3, 64, 64)}
    return Architecture(Call(module, call), inputs, outputs, selects=True)


def on_signals(module, shapes, call=lambda net, x: net(x), **traits):
    open_axes = {axis: f"axis_{axis}" for axis, (a, b) in enumerate(zip(*shapes)) if a != b}
    inputs = lambda case: {"signal": torch.randn(shapes[case])}
    return Architecture(Call(module, call), inputs, ["output"], {"signal": open_axes}, **traits)


def tokens(batch, length):
    return torch.randint(4, VOCABULARY, (batch, length))


def padded_mask(batch, length):
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[1:, -2:] = 0
    return mask


TEXT_AXES = {0: "batch", 1: "sequence"}
SIZES = dict(hidden_size=64, num_hidden_layers=1, num_attention_heads=4, intermediate_size=96)
TEXT = dict(SIZES, vocab_size=VOCABULARY, max_position_embeddings=64, pad_token_id=0, bos_token_id=1, eos_token_id=2)


def build(config, auto=hf.AutoModel, attention="eager"):
    return auto.from_config(config, attn_implementation=attention)


def encoder(config, kind="bert", attention="eager", names=("input_ids", "attention_mask")):
    def inputs(case):
        shape = [(2, 9), (3, 14)][case]
        made = dict(input_ids=tokens(*shape), attention_mask=padded_mask(*shape), token_type_ids=tokens(*shape) % 2)
        return {name: made[name] for name in names}

    call = lambda net, *given: net(**dict(zip(names, given))).last_hidden_state
    module = Call(build(config, attention=attention), call)
    return Architecture(module, inputs, ["last_hidden_state"], dict.fromkeys(names, TEXT_AXES), kind)


def bert(**sizes):
    return encoder(hf.BertConfig(**sizes), names=("input_ids", "attention_mask", "token_type_ids"))


def encoder_decoder(config, kind):
    def inputs(case):
        batch, source, target = [(2, 9, 4), (3, 12, 6)][case]
        return dict(
            input_ids=tokens(batch, source),
            attention_mask=padded_mask(batch, source),
            decoder_input_ids=tokens(batch, target),
        )

    call = lambda net, ids, mask, target: net(ids, mask, decoder_input_ids=target, use_cache=False).logits
    axes = dict(input_ids=TEXT_AXES, attention_mask=TEXT_AXES, decoder_input_ids={0: "batch", 1: "target"})
    return Architecture(Call(build(config, hf.AutoModelForSeq2SeqLM), call), inputs, ["logits"], axes, kind)


def decoder(config, heads, attention="eager"):
    """One layer, with its cache as inputs and outputs. Case 1 is a step of one token."""

    def inputs(case):
        batch, past, length = [(2, 3, 5), (1, 8, 1)][case]
        return {
            "input_ids": tokens(batch, length),
            "attention_mask": torch.ones(batch, past + length, dtype=torch.int64),
            "position_ids": torch.arange(past, past + length).repeat(batch, 1),
            "past_key_values.0.key": torch.randn(batch, heads, past, 16),
            "past_key_values.0.value": torch.randn(batch, heads, past, 16),
        }

    def call(net, ids, mask, positions, key, value):
        cache = hf.DynamicCache()
        cache.update(key, value, 0)
        logits = net(ids, attention_mask=mask, position_ids=positions, past_key_values=cache, use_cache=True).logits
        return logits, cache.layers[0].keys, cache.layers[0].values

    axes = dict(input_ids=TEXT_AXES, attention_mask={0: "batch", 1: "total"}, position_ids=TEXT_AXES)
    axes |= {f"past_key_values.0.{part}": {0: "batch", 2: "past"} for part in ("key", "value")}
    module = Call(build(config, hf.AutoModelForCausalLM, attention), call)
    return Architecture(module, inputs, ["logits", "present.0.key", "present.0.value"], axes, "gpt2")


def block(inputs, outputs, stride=1):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.SiLU())


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.top, self.middle, self.head = block(3, 8), block(8, 16, 2), nn.Conv2d(24, 2, 1)
        self.bottom = nn.Sequential(
            nn.MaxPool2d(2), nn.Conv2d(16, 16, 3, padding=2, dilation=2), nn.GroupNorm(4, 16), nn.LeakyReLU(0.1),
            nn.ConvTranspose2d(16, 16, 2, 2),
        )

    def forward(self, x):
        top = self.top(x)
        middle = self.middle(top)
        up = F.interpolate(middle + self.bottom(middle), scale_factor=2, mode="bilinear", align_corners=True)
        return self.head(torch.cat([top, up], 1)).sigmoid()


class FlowWarp(nn.Module):
    """Warps an image by a field that it estimates at a lower resolution, as frame interpolators do."""

    def __init__(self):
        super().__init__()
        self.flow = nn.Sequential(block(3, 8), nn.Conv2d(8, 2, 3, padding=1), nn.Tanh())

    def forward(self, x):
        small = F.interpolate(x, scale_factor=0.5, mode="bilinear", align_corners=True)
        field = F.interpolate(self.flow(small), scale_factor=2, mode="bicubic")
        return F.grid_sample(x, field.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)


class Yolo(nn.Module):
    """Pyramid pooling, a top-down path, and boxes decoded from distributions."""

    def __init__(self):
        super().__init__()
        self.fine, self.coarse = nn.Sequential(block(3, 8, 2), block(8, 16, 2)), block(16, 16, 2)
        self.pooled, self.head = block(48, 16), nn.Sequential(block(32, 16), nn.Conv2d(16, 4 * 8 + 3, 1))

    def forward(self, x):
        fine = self.fine(x)
        pools = [self.coarse(fine)]
        for _ in range(2):
            pools.append(F.max_pool2d(pools[-1], 5, 1, 2))
        coarse = F.interpolate(self.pooled(torch.cat(pools, 1)), scale_factor=2)
        sides, classes = self.head(torch.cat([fine, coarse], 1)).flatten(2).split([32, 3], 1)
        distances = (sides.unflatten(1, (4, 8)).softmax(2) * torch.arange(8.0)[:, None]).sum(2)
        return distances, classes.sigmoid()


class KeywordSpotter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("window", torch.hann_window(64))
        self.gru, self.head = nn.GRU(33, 32, 2, batch_first=True), nn.Linear(32, 10)

    def forward(self, x):
        if torch.jit.is_tracing():
            spectrum = torch.stft(x, 64, 32, window=self.window, return_complex=False)
        else:
            spectrum = torch.view_as_real(torch.stft(x, 64, 32, window=self.window, return_complex=True))
        return self.head(self.gru(spectrum.square().sum(3).log1p().transpose(1, 2))[0][:, -1])


class DeepSpeech(nn.Module):
    def __init__(self):
        super().__init__()
        self.front = nn.Sequential(nn.Conv1d(20, 32, 5, 2), nn.BatchNorm1d(32), nn.Hardtanh(0, 20))
        self.lstm, self.rnn, self.head = nn.LSTM(32, 16, bidirectional=True), nn.RNN(32, 32), nn.Linear(32, 29)

    def forward(self, x):
        return self.head(self.rnn(self.lstm(self.front(x).permute(2, 0, 1))[0])[0]).log_softmax(2)


class ClassicBert(nn.Module):
    """BERT in the steps that most published files have. The optimiser finds no attention in what transformers 5 writes."""

    def __init__(self, width=64):
        super().__init__()
        self.words, self.kinds, self.places = (nn.Embedding(count, width) for count in (VOCABULARY, 2, 64))
        self.query, self.key, self.value, self.merge = (nn.Linear(width, width) for _ in range(4))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.feed_forward = nn.Sequential(nn.Linear(width, 96), nn.GELU(), nn.Linear(96, width))
        self.register_buffer("positions", torch.arange(64)[None])

    def forward(self, ids, mask, kinds):
        x = self.norms[0](self.words(ids) + self.kinds(kinds) + self.places(self.positions[:, : ids.size(1)]))
        heads = lambda y: y.view(y.size(0), y.size(1), 4, 16).permute(0, 2, 1, 3)
        scores = heads(self.query(x)) @ heads(self.key(x)).transpose(-1, -2) / 4.0
        weights = (scores + (1.0 - mask[:, None, None, :].float()) * -10000.0).softmax(-1)
        mixed = (weights @ heads(self.value(x))).permute(0, 2, 1, 3)
        x = self.norms[1](self.merge(mixed.reshape(mixed.size(0), mixed.size(1), 64)) + x)
        return self.norms[2](self.feed_forward(x) + x)


def classic_bert():
    return replace(bert(**TEXT), module=Call(ClassicBert(), lambda net, *inputs: net(*inputs)), fuses_attention=True)


def detector(Detector, outputs, **options):
    backbone = nn.Sequential(block(3, 8, 2), block(8, 32, 2), block(32, 32, 2))
    backbone.out_channels = 32
    anchors = detection.anchor_utils.AnchorGenerator(((16, 32),), ((0.5, 1.0),))
    options["anchor_generator" if Detector is detection.RetinaNet else "rpn_anchor_generator"] = anchors
    call = lambda net, x: tuple(map(net([x[0]])[0].get, outputs))
    return on_one_image(Detector(backbone, min_size=64, max_size=64, **options), call, outputs)


def region_heads():
    return dict(
        box_roi_pool=torchvision.ops.MultiScaleRoIAlign(["0"], 3, 2),
        box_head=detection.faster_rcnn.TwoMLPHead(32 * 9, 32),
        box_predictor=detection.faster_rcnn.FastRCNNPredictor(32, 4),
        rpn_post_nms_top_n_test=20,
        box_detections_per_img=5,
    )


def mask_heads():
    return dict(
        mask_roi_pool=torchvision.ops.MultiScaleRoIAlign(["0"], 6, 2),
        mask_head=detection.mask_rcnn.MaskRCNNHeads(32, (8,), 1),
        mask_predictor=detection.mask_rcnn.MaskRCNNPredictor(8, 8, 4),
    )


def mobilenet_v3():
    Block = models.mobilenetv3.InvertedResidualConfig
    blocks = [Block(16, 3, 16, 16, True, "RE", 2, 1, 1), Block(16, 5, 48, 16, True, "HS", 1, 1, 1)]
    return on_images(models.MobileNetV3(blocks, 32, 10))


def efficientnet():
    blocks = [models.efficientnet.FusedMBConvConfig(2, 3, 2, 8, 16, 1), models.efficientnet.MBConvConfig(4, 3, 1, 16, 16, 1)]
    return on_images(models.EfficientNet(blocks, 0, num_classes=10))


def upscaler():
    layers = [nn.ReflectionPad2d(2), nn.Conv2d(3, 8, 5), nn.InstanceNorm2d(8, affine=True), nn.PReLU(8)]
    return on_images(nn.Sequential(*layers, nn.Conv2d(8, 12, 3, padding=1), nn.PixelShuffle(2)), size=16)


def segformer():
    stages = dict(depths=[1, 1], sr_ratios=[2, 1], hidden_sizes=[32, 32], patch_sizes=[7, 3], strides=[4, 2])
    config = hf.SegformerConfig(num_encoder_blocks=2, num_attention_heads=[1, 2], mlp_ratios=[2, 2], decoder_hidden_size=32, **stages)
    return on_images(hf.SegformerForSemanticSegmentation(config), lambda net, x: net(x).logits)


def yolos():
    config = hf.YolosConfig(**SIZES, image_size=[48, 48], patch_size=8, num_detection_tokens=5)
    call = lambda net, x: net(x, return_dict=False)[:2]
    return on_images(build(config, hf.AutoModelForObjectDetection), call, ["logits", "pred_boxes"], kind="vit")


def wav2vec2():
    front = dict(conv_dim=(16, 16), conv_stride=(5, 2), conv_kernel=(10, 3), num_conv_pos_embeddings=8)
    module = build(hf.Wav2Vec2Config(**SIZES, **front, num_conv_pos_embedding_groups=4), hf.AutoModelForCTC)
    return on_signals(module, [(2, 200), (1, 330)], lambda net, x: net(x).logits, kind="bert")


def vocoder():
    stages = dict(upsample_rates=[4, 2], upsample_kernel_sizes=[8, 4], resblock_kernel_sizes=[3], resblock_dilation_sizes=[[1, 3]])
    config = hf.SpeechT5HifiGanConfig(model_in_dim=20, upsample_initial_channel=32, **stages)
    return on_signals(hf.SpeechT5HifiGan(config), [(2, 12, 20), (1, 17, 20)])


HALVES = {f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in dict(layers=1, attention_heads=4, ffn_dim=96).items()}
HALVES |= dict(d_model=64, vocab_size=VOCABULARY, pad_token_id=0, bos_token_id=1, eos_token_id=2, decoder_start_token_id=1)


def whisper():
    config = hf.WhisperConfig(**HALVES, num_mel_bins=20, max_source_positions=16, max_target_positions=16)
    inputs = lambda case: dict(input_features=torch.randn(2 + case, 20, 32), decoder_input_ids=tokens(2 + case, 4 + case))
    call = lambda net, features, ids: net(features, None, ids, torch.ones_like(ids), use_cache=False).logits
    axes = dict(input_features={0: "batch"}, decoder_input_ids=TEXT_AXES)
    return Architecture(Call(build(config, hf.AutoModelForSpeechSeq2Seq), call), inputs, ["logits"], axes, "bart")


def clip_text():
    made = encoder(hf.CLIPTextConfig(**TEXT), "clip")
    made.module.call = lambda net, ids, mask: net(ids, mask, return_dict=False)[:2]
    made.outputs.append("pooler_output")
    return made


GROUPED = dict(TEXT, num_key_value_heads=2, head_dim=16)
BOXES = ["boxes", "scores", "labels"]

ARCHITECTURES = {
    # Vision
    "resnet": lambda: on_images(
        hf.ResNetForImageClassification(hf.ResNetConfig(embedding_size=16, hidden_sizes=[32, 64], depths=[2, 1], num_labels=10)),
        lambda net, x: net(x).logits,
    ),
    "mobilenet-v2": lambda: on_images(models.MobileNetV2(10, 0.5, [[1, 32, 1, 1], [4, 48, 2, 2]])),
    "mobilenet-v3": mobilenet_v3,
    "efficientnet": efficientnet,
    "shufflenet": lambda: on_images(models.ShuffleNetV2([2, 1, 1], [8, 16, 24, 32, 32], 10), size=64),
    "densenet": lambda: on_images(models.DenseNet(8, (2, 1), 16, 2, num_classes=10)),
    "convnext": lambda: on_images(
        models.ConvNeXt([models.convnext.CNBlockConfig(32, 64, 1), models.convnext.CNBlockConfig(64, None, 1)], num_classes=10)
    ),
    "vit": lambda: on_images(
        build(hf.ViTConfig(**SIZES, image_size=32, patch_size=8)), lambda net, x: net(x).last_hidden_state, kind="vit"
    ),
    "swin": lambda: on_images(models.SwinTransformer([4, 4], 32, [2], [2], [4, 4], num_classes=10), kind="swin"),
    "segformer": segformer,
    "unet": lambda: on_images(UNet()),
    "upscaler": upscaler,
    "flow-warp": lambda: on_images(FlowWarp(), size=14),
    # Detection
    "yolo": lambda: on_images(Yolo(), outputs=["distances", "classes"]),
    "yolos": yolos,
    "retinanet": lambda: detector(detection.RetinaNet, BOXES, num_classes=3, topk_candidates=30, detections_per_img=8),
    "faster-rcnn": lambda: detector(detection.FasterRCNN, BOXES, **region_heads()),
    "mask-rcnn": lambda: detector(detection.MaskRCNN, [*BOXES, "masks"], **region_heads(), **mask_heads()),
    # Speech
    "wav2vec2": wav2vec2,
    "whisper": whisper,
    "keyword-spotter": lambda: on_signals(KeywordSpotter(), [(2, 192), (2, 192)]),
    "deepspeech": lambda: on_signals(DeepSpeech(), [(2, 20, 15), (2, 20, 15)]),
    "hifi-gan": vocoder,
    # Encoders
    "bert": lambda: bert(**TEXT),
    "classic-bert": classic_bert,
    "distilbert": lambda: encoder(hf.DistilBertConfig(vocab_size=VOCABULARY, dim=64, n_layers=1, n_heads=4, hidden_dim=96)),
    "roberta": lambda: encoder(hf.RobertaConfig(**TEXT), attention="sdpa"),
    "deberta": lambda: encoder(hf.DebertaV2Config(**TEXT, relative_attention=True, position_buckets=8, pos_att_type=["p2c", "c2p"])),
    "clip-text": clip_text,
    # Encoder-decoders
    "t5": lambda: encoder_decoder(hf.T5Config(vocab_size=VOCABULARY, d_model=64, d_kv=16, d_ff=96, num_layers=1, num_heads=4), "t5"),
    "bart": lambda: encoder_decoder(hf.BartConfig(**HALVES, max_position_embeddings=64), "bart"),
    # Decoders
    "gpt2": lambda: decoder(hf.GPT2Config(vocab_size=VOCABULARY, n_positions=64, n_embd=64, n_layer=1, n_head=4), 4),
    "llama": lambda: decoder(hf.LlamaConfig(**GROUPED), 2),
    "qwen3": lambda: decoder(hf.Qwen3Config(**GROUPED), 2, "sdpa"),
    "phi": lambda: decoder(hf.PhiConfig(**TEXT), 4),
}

#: At their published sizes, with the one quantisation that each is timed in.
BENCHMARKS = {
    "resnet-50": (lambda: on_images(models.resnet50(), size=224), ["qdq"]),
    "minilm": (lambda: bert(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536), []),
}
