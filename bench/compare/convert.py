"""A model's encoder in each peer's int8 formats: `python -m compare.convert MODEL CACHE`."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from headtail_train.export.reader import load_model
from headtail_train.export.tensors import stored_names
from headtail_train.model.encoder import Encoder

from .peers import VARIANTS, padded, start

_CALIBRATION_SENTENCES = 32


def plain_bert(encoder: Encoder) -> Any:
    """The encoder as transformers runs it."""
    from transformers import BertConfig, BertModel

    config: Any = BertConfig
    model: Any = BertModel
    bert = model(config(**{key: value for key, value in encoder.config.items() if key != "model_type"}))
    tensors: dict[str, torch.Tensor] = {}
    for name, parameter in encoder.named_parameters(prefix="encoder"):
        if names := stored_names(name):
            tensors.update(zip(names, parameter.detach().chunk(len(names)), strict=True))
    missing = bert.load_state_dict(tensors, strict=False).missing_keys
    assert all(name.startswith("pooler.") for name in missing), missing
    return bert.eval().requires_grad_(False)


class _FusedGraph:
    """BERT in ONNX Runtime's fused operators. Its optimiser aims at this, but misses on some exporters' graphs."""

    def __init__(self, bert: Any) -> None:
        self.nodes: list[Any] = []
        self.weights: list[Any] = []
        self.config = bert.config

    def add(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.weights.append(numpy_helper.from_array(value.contiguous().numpy(), f"w{len(self.weights)}"))
            names.append(value if isinstance(value, str) else self.weights[-1].name)
        name = f"n{len(self.nodes)}"
        results = [name, *(f"{name}_{index}" for index in range(1, outputs))]
        domain = "" if operator == "MatMul" else "com.microsoft"
        self.nodes.append(helper.make_node(operator, names, results, name, domain=domain, **attributes))
        return name

    def add_and_norm(self, x: str, residual: str, part: Any) -> str:
        product, norm = self.add("MatMul", x, part.dense.weight.T), part.LayerNorm
        arguments = product, residual, norm.weight, norm.bias, part.dense.bias
        return self.add("SkipLayerNormalization", *arguments, epsilon=norm.eps)

    def attention(self, x: str, mask: str, part: Any, one_operator: bool) -> str:
        three, heads = (part.query, part.key, part.value), self.config.num_attention_heads
        bias = torch.cat([linear.bias for linear in three])
        if one_operator:
            weight = torch.cat([linear.weight for linear in three]).T
            return self.add("Attention", x, weight, bias, mask, num_heads=heads)
        products = [self.add("MatMul", x, linear.weight.T) for linear in three]
        return self.add("MultiHeadAttention", *products, bias, mask, num_heads=heads)


def _fused_onnx(bert: Any, one_operator: bool) -> Any:
    from onnx import TensorProto, helper

    graph, tables = _FusedGraph(bert), bert.embeddings
    positions = tables.position_embeddings.weight + tables.token_type_embeddings.weight[0]
    arguments = "ids", "", tables.word_embeddings.weight, positions, "", *tables.LayerNorm.parameters(), "mask"
    x = graph.add("EmbedLayerNormalization", *arguments, outputs=2, epsilon=tables.LayerNorm.eps)
    lengths = f"{x}_1"
    for layer in bert.encoder.layer:
        x = graph.add_and_norm(
            graph.attention(x, lengths, layer.attention.self, one_operator), x, layer.attention.output
        )
        inner = layer.intermediate.dense
        x = graph.add_and_norm(
            graph.add("BiasGelu", graph.add("MatMul", x, inner.weight.T), inner.bias), x, layer.output
        )
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT32, ["batch", "pieces"]) for name in ("ids", "mask")]
    output = helper.make_tensor_value_info(x, TensorProto.FLOAT, ["batch", "pieces", bert.config.hidden_size])
    return helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, [output], graph.weights),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )


def to_onnxruntime(bert: Any, out: Path) -> None:
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic

    for name, one_operator in (("attention", True), ("multi-head", False)):
        quantize_dynamic(
            _fused_onnx(bert, one_operator),
            out / f"{name}.onnx",
            op_types_to_quantize=["MatMul", "Attention"],
            per_channel=True,
            reduce_range="vnni" not in Path("/proc/cpuinfo").read_text(),
            extra_options={"DefaultTensorType": TensorProto.FLOAT},
        )


class _States(torch.nn.Module):
    def __init__(self, bert: Any) -> None:
        super().__init__()
        self.bert = bert

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> Any:
        x = self.bert.embeddings(input_ids=ids, token_type_ids=torch.zeros_like(ids))
        return self.bert.encoder(x, attention_mask=(mask[:, None, None, :].float() - 1) * 1e4).last_hidden_state


def to_openvino(bert: Any, sentences: list[list[int]], out: Path) -> None:
    import nncf
    import openvino

    example = tuple(map(torch.from_numpy, padded(sentences[:2])))
    free = {0: torch.export.Dim.AUTO, 1: torch.export.Dim.AUTO}
    model = openvino.convert_model(torch.export.export(_States(bert), example, dynamic_shapes=(free, free)))
    calibration = nncf.Dataset([padded([sentence]) for sentence in sentences[:_CALIBRATION_SENTENCES]])
    static = nncf.quantize(
        model, calibration, model_type=nncf.ModelType.TRANSFORMER, subset_size=_CALIBRATION_SENTENCES
    )
    openvino.save_model(static, out / "static.xml", compress_to_fp16=False)
    openvino.save_model(nncf.compress_weights(model), out / "dynamic.xml", compress_to_fp16=False)


def to_ctranslate2(bert: Any, out: Path) -> None:
    from ctranslate2.converters.transformers import BertLoader

    spec = BertLoader().get_model_spec(bert)
    spec.register_vocabulary([str(piece) for piece in range(bert.config.vocab_size)])
    spec.config.layer_norm_epsilon = bert.config.layer_norm_eps
    spec.validate()
    spec.optimize("int8")
    (out / "ctranslate2").mkdir(exist_ok=True)
    spec.save(str(out / "ctranslate2"))


def main(folder: Path, out: Path) -> None:
    model = load_model(folder, merge=True)
    bert, tokenizer = plain_bert(model.encoder), model.tokenizer
    texts = [" ".join(record["tokens"]) for record in json.loads((out / "records.json").read_text())]
    sentences = [tokenizer.sentence(tokenizer.words(text)).pieces for text in texts]
    (out / "pieces.json").write_text(json.dumps(sentences))
    probe = sentences[-4:]
    ids, mask = map(torch.from_numpy, padded(probe))
    expected = bert(ids, mask).last_hidden_state
    to_onnxruntime(bert, out)
    to_openvino(bert, sentences, out)
    to_ctranslate2(bert, out)  # Last, because it rounds the weights in place.
    likeness = {}  # The mean cosine with PyTorch's states, which shows that each peer runs the same model.
    for variant in VARIANTS:
        found = torch.from_numpy(np.array(start(variant, out, 1, 1)([probe])))
        likeness[variant] = float(torch.cosine_similarity(found, expected, dim=-1)[mask > 0].mean())
    (out / "likeness.json").write_text(json.dumps(likeness, indent=1))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
