"""Runs BERT, DeBERTa-v3 and GPT-2 on the CPU with ONNX Runtime, without importing torch.

A batch has texts of equal length, so there is no padding. Each architecture holds its graph's output and makes that
graph's inputs from token ids. Embedding tables stay outside the graph, where only the rows in use are read. Tests hold
each architecture to transformers.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import numpy as np
import onnxruntime

from paraeval.core.arrays import Array, one_blas_thread
from paraeval.models.checkpoints import Checkpoint
from paraeval.models.onnx_graph import OnnxGraph
from paraeval.models.runtime import Task, Weights

Config = Mapping[str, Any]

# Settings that change any architecture's tensors or attention, and that no graph here implements.
_NOT_IMPLEMENTED = ("pruned_heads", "quantization_config", "add_cross_attention")

# Whole batches side by side waste less than one batch split over threads, but need enough batches.
_MOST_STREAMS = 8
_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"


def _is_plain(config: Config) -> bool:
    """Whether the model is whole, and its heads and embeddings have the sizes that its width implies."""
    width = config.get("hidden_size") or config.get("n_embd", 0)
    heads = config.get("num_attention_heads") or config.get("n_head", 0)
    return (
        bool(width and heads)
        and config.get("embedding_size", width) == width
        and config.get("attention_head_size", width // heads) == width // heads
        and not any(config.get(key) for key in _NOT_IMPLEMENTED)
    )


class Architecture:
    """A graph implements a configuration only if that has all of `stated`, and differs from none of `assumed`."""

    task_kinds: ClassVar[tuple[str, ...]]
    model_types: ClassVar[tuple[str, ...]]
    stated: ClassVar[Config] = {}
    assumed: ClassVar[Config] = {}

    def __init__(self, graph: OnnxGraph, config: Config, task: Task) -> None:
        self.graph = graph
        self.config = config
        self.task = task
        self.heads: int = config.get("num_attention_heads") or config["n_head"]
        self.width: int = config.get("hidden_size") or config["n_embd"]
        self.head_width = self.width // self.heads
        self.output = self.build(graph.input("embeddings", np.float32), graph.input("shape"))

    @classmethod
    def takes(cls, config: Config, task: Task) -> bool:
        return (
            task.kind in cls.task_kinds
            and config.get("model_type") in cls.model_types
            and all(config.get(key) == value for key, value in cls.stated.items())
            and all(config.get(key, value) == value for key, value in cls.assumed.items())
            and _is_plain(config)
        )

    def build(self, rows: str, shape: str) -> str:
        raise NotImplementedError

    def inputs(self, ids: Array, types: Array) -> dict[str, Array]:
        raise NotImplementedError

    def _feed(self, embeddings: Array, **others: Array) -> dict[str, Array]:
        shape = np.array([*embeddings.shape[:2], self.heads, self.head_width], dtype=np.int64)
        return {"embeddings": embeddings.reshape(-1, self.width), "shape": shape, **others}

    def _split(self, rows: str, shape: str) -> str:
        """A matrix of tokens for each head and text, head after head."""
        op = self.graph.op
        by_head = op("Transpose", op("Reshape", rows, shape), perm=[2, 0, 1, 3])
        return op("Reshape", by_head, op("Concat", [-1], op("Gather", shape, [1, 3]), axis=0))

    def _dot(self, left: str, right: str) -> str:
        return self.graph.op("FusedMatMul", left, right, transB=1)

    def _by_head(self, matrices: str) -> str:
        """One matrix for each head, with the tokens of all texts."""
        return self.graph.op("Reshape", matrices, [self.heads, -1, self.head_width])

    def _attend(self, scores: str, values: str, terms: int = 1) -> str:
        op = self.graph.op
        weights = op("Softmax", op("Mul", scores, 1 / math.sqrt(terms * self.head_width)), axis=-1)
        by_token = op("Transpose", self._by_head(op("MatMul", weights, values)), perm=[1, 0, 2])
        return op("Reshape", by_token, [-1, self.width])

    def _after_attention(self, rows: str, context: str, layer: str) -> str:
        """The rest of a layer that normalises after each residual sum."""
        graph = self.graph
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        rows = graph.op("Add", graph.linear(context, f"{layer}.attention.output.dense"), rows)
        gain, shift = (graph.weight(f"{layer}.attention.output.LayerNorm.{part}") for part in ("weight", "bias"))
        weight, bias = (graph.weight(f"{layer}.intermediate.dense.{part}") for part in ("weight", "bias"))
        standardised = graph.op("LayerNormalization", rows, np.ones(self.width, np.float32), epsilon=epsilon)
        rows = graph.op("Add", graph.op("Mul", standardised, gain), shift)
        if graph.int8:  # The gain is what makes a few dimensions huge, so the weights take it on (Wei et al., 2022).
            inner = graph.op("BiasGelu", graph.product(standardised, weight * gain), bias + weight @ shift)
        else:
            inner = graph.op("BiasGelu", graph.product(rows, weight), bias)
        rows = graph.op("Add", graph.linear(inner, f"{layer}.output.dense"), rows)
        return graph.normalise(rows, f"{layer}.output.LayerNorm", epsilon)


class Bert(Architecture):
    """Token states of BERT, RoBERTa and XLM-RoBERTa."""

    task_kinds = ("states",)
    model_types = ("bert", "roberta", "xlm-roberta")
    stated: ClassVar[Config] = {"hidden_act": "gelu"}
    assumed: ClassVar[Config] = {"position_embedding_type": "absolute", "is_decoder": False, "is_causal": False}

    def build(self, rows: str, shape: str) -> str:
        graph = self.graph
        self._words, self._positions, self._types = (
            graph.weight(f"embeddings.{kind}_embeddings.weight") for kind in ("word", "position", "token_type")
        )
        rows = graph.normalise(rows, "embeddings.LayerNorm", self.config.get("layer_norm_eps", 1e-12))
        for index in range(self.task.layer):
            layer = f"encoder.layer.{index}"
            query, key, value = (
                self._split(graph.linear(rows, f"{layer}.attention.self.{part}"), shape)
                for part in ("query", "key", "value")
            )
            rows = self._after_attention(rows, self._attend(self._dot(query, key), value), layer)
        return rows

    def inputs(self, ids: Array, types: Array) -> dict[str, Array]:
        positions = np.arange(ids.shape[1])
        if self.config["model_type"] != "bert":
            padding = self.config.get("pad_token_id", 1)
            positions = np.cumsum(ids != padding, axis=1) * (ids != padding) + padding
        return self._feed(self._words[ids] + self._types[types] + self._positions[positions])


def distance_buckets(distances: Array, config: Config) -> Array:
    """The row of DeBERTa's relative embeddings for each distance. Far ones share rows, on a logarithmic scale."""
    span = config["position_buckets"]
    near = span // 2
    farthest = config["max_position_embeddings"] - 1
    growth = np.log(np.maximum(np.abs(distances), near) / near) / math.log(farthest / near)
    far = (np.ceil(growth * (near - 1)) + near) * np.sign(distances)
    rows = np.where(np.abs(distances) <= near, distances, far) + span
    return np.asarray(np.clip(rows, 0, 2 * span - 1), np.int64)


class Deberta(Architecture):
    """Class logits of DeBERTa-v3, and the logits of a tagger on its tokens."""

    task_kinds = ("classes", "tags")
    model_types = ("deberta-v2",)
    stated: ClassVar[Config] = {
        "hidden_act": "gelu",
        "pooler_hidden_act": "gelu",
        "norm_rel_ebd": "layer_norm",
        "position_biased_input": False,
        "relative_attention": True,
        "share_att_key": True,
        "type_vocab_size": 0,
        "max_relative_positions": -1,
        "position_buckets": 256,
    }
    assumed: ClassVar[Config] = {"conv_kernel_size": 0}

    @classmethod
    def takes(cls, config: Config, task: Task) -> bool:
        has_both_terms = sorted(config.get("pos_att_type") or ()) == ["c2p", "p2c"]
        return super().takes(config, task) and has_both_terms and "layer_norm_eps" in config

    def build(self, rows: str, shape: str) -> str:
        graph = self.graph
        op = graph.op
        epsilon = self.config["layer_norm_eps"]
        self._words = graph.weight("embeddings.word_embeddings.weight")
        buckets, buckets_back, firsts = map(graph.input, ("buckets", "buckets_back", "firsts"))
        relative = graph.weight("encoder.rel_embeddings.weight")
        relative = (relative - relative.mean(1, keepdims=True)) / np.sqrt(relative.var(1, keepdims=True) + epsilon)
        relative = relative * graph.weight("encoder.LayerNorm.weight") + graph.weight("encoder.LayerNorm.bias")

        length = op("Gather", shape, [1])
        size = op("Mul", length, op("Add", length, length))
        as_one_row = op("Concat", [-1], size, axis=0)
        as_shifted_rows = op("Concat", [0], length, [-1], axis=0)

        def against_distances(states: str, projection: str, picks: str) -> str:
            """Each token's product with the embedding of its distance to each other token.

            It is first multiplied with every distance. Cutting those rows one place shorter shifts each by one more
            than the last, which lines the distances up with the tokens (Huang et al., 2018).
            """
            table = relative @ graph.weight(f"{projection}.weight").T + graph.weight(f"{projection}.bias")
            table = table.reshape(-1, self.heads, self.head_width).transpose(1, 0, 2)
            products = op("Reshape", self._dot(self._by_head(states), op("Gather", table, picks, axis=1)), as_one_row)
            shifted = op("Reshape", op("Slice", products, length, size, [1]), as_shifted_rows)
            return op("Slice", shifted, [0], length, [2])

        rows = graph.normalise(rows, "embeddings.LayerNorm", epsilon)
        depth = self.config["num_hidden_layers"]
        for index in range(depth):
            layer = f"encoder.layer.{index}"
            names = [f"{layer}.attention.self.{part}_proj" for part in ("query", "key", "value")]
            query, key, value = (self._split(graph.linear(rows, name), shape) for name in names)
            scores = op(
                "Sum",
                self._dot(query, key),
                against_distances(query, names[1], buckets),
                op("Transpose", against_distances(key, names[0], buckets_back), perm=[0, 2, 1]),
            )
            context = self._attend(scores, value, terms=3)
            if index == depth - 1:  # The classifier reads only each text's first token.
                tagged = rows
                rows = op("Gather", rows, firsts)
                context = op("Gather", context, firsts)
            rows = self._after_attention(rows, context, layer)
        pooled = graph.product(rows, graph.weight("pooler.dense.weight"), exact=True)
        classes = graph.linear(op("BiasGelu", pooled, graph.weight("pooler.dense.bias")), "classifier", exact=True)
        if self.task.kind == "classes":
            return classes
        tags = op("Reshape", graph.linear(tagged, "tagger", exact=True), op("Gather", shape, [0, 1]))
        return op("Concat", classes, tags, axis=1)

    def inputs(self, ids: Array, types: Array) -> dict[str, Array]:
        count, length = ids.shape
        distances = np.arange(-length, length)
        return self._feed(
            self._words[ids],
            buckets=distance_buckets(-distances, self.config),
            buckets_back=distance_buckets(distances, self.config),
            firsts=np.arange(count) * length,
        )


class Gpt2(Architecture):
    """The surprisal of each token after the first."""

    task_kinds = ("surprisal",)
    model_types = ("gpt2",)
    stated: ClassVar[Config] = {"activation_function": "gelu_new"}
    assumed: ClassVar[Config] = {
        "scale_attn_weights": True,
        "scale_attn_by_inverse_layer_idx": False,
        "tie_word_embeddings": True,
        "is_causal": True,
    }

    def build(self, rows: str, shape: str) -> str:
        graph = self.graph
        op = graph.op
        epsilon = self.config.get("layer_norm_epsilon", 1e-5)
        self._words = graph.weight("wte.weight")
        self._positions = graph.weight("wpe.weight")
        future, targets, outside = (graph.input(name, np.float32) for name in ("future", "targets", "outside"))

        def dense(states: str, name: str, part: slice = slice(None)) -> str:
            product = graph.product(states, graph.weight(f"{name}.weight").T[part])
            return op("Add", product, graph.weight(f"{name}.bias")[part])

        for layer in (f"h.{index}" for index in range(self.config["n_layer"])):
            states = graph.normalise(rows, f"{layer}.ln_1", epsilon)
            query, key, value = (
                self._split(dense(states, f"{layer}.attn.c_attn", slice(start, start + self.width)), shape)
                for start in range(0, 3 * self.width, self.width)
            )
            context = self._attend(op("Add", self._dot(query, key), future), value)
            rows = op("Add", rows, dense(context, f"{layer}.attn.c_proj"))
            inner = op("FastGelu", dense(graph.normalise(rows, f"{layer}.ln_2", epsilon), f"{layer}.mlp.c_fc"))
            rows = op("Add", rows, dense(inner, f"{layer}.mlp.c_proj"))
        rows = graph.normalise(rows, "ln_f", epsilon)
        # GPT-2's last states have a few huge dimensions, which int8 cannot carry.
        logits = graph.product(rows, self._words[: self.task.vocabulary], exact=True)
        target = op("ReduceSum", op("Mul", rows, targets), [1])
        peak = op("Max", op("ReduceMax", logits, [1]), target)
        mass = op("ReduceSum", op("Exp", op("Sub", logits, peak)), [1])
        mass = op("Add", mass, op("Mul", op("Exp", op("Sub", target, peak)), outside))
        return op("Sub", op("Add", op("Log", mass), peak), target)

    def inputs(self, ids: Array, types: Array) -> dict[str, Array]:
        context = ids[:, :-1]
        following = ids[:, 1:].ravel()
        length = context.shape[1]
        return self._feed(
            self._words[context] + self._positions[:length],
            future=np.triu(np.full((length, length), -1e9, dtype=np.float32), 1),
            targets=self._words[following],
            outside=(following >= (self.task.vocabulary or len(self._words))).astype(np.float32)[:, None],
        )


ARCHITECTURES: tuple[type[Architecture], ...] = (Bert, Deberta, Gpt2)


class OnnxRuntime:
    batch_tokens = 512

    def __init__(self, architecture: Architecture, threads: int) -> None:
        self._architecture = architecture
        self._streams = threads if threads <= _MOST_STREAMS else 2
        graph = architecture.graph
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1 if threads <= _MOST_STREAMS else threads
        options.log_severity_level = 3
        options.enable_mem_pattern = False
        # The graphs are written fused, so looking for more would only slow the start.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in graph.in_memory.values()]
        options.add_external_initializers(list(graph.in_memory), values)
        options.add_session_config_entry(_WEIGHTS_FOLDER, str(graph.weight.file.parent))
        model = graph.serialise({"output": architecture.output})
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        graph.in_memory.clear()  # The session holds its own packed copies.

    @classmethod
    def load(cls, checkpoint: Checkpoint, task: Task, *, int8: bool, threads: int) -> OnnxRuntime | None:
        """None for a model that only torch can run."""
        config = checkpoint.json("config.json")
        kind = next((kind for kind in ARCHITECTURES if kind.takes(config, task)), None)
        if kind is None or not (checkpoint.folder() / "model.safetensors").is_file():
            return None
        weights = Weights(checkpoint)
        if not weights.readable:
            return None
        # BLAS rounds differently on more threads, and a weight that is a bit off may become another byte.
        with one_blas_thread():
            return cls(kind(OnnxGraph(weights, int8), config, task), threads)

    def run(self, batches: Sequence[tuple[Array, Array]]) -> Iterator[Array]:
        pool = ThreadPoolExecutor(self._streams)
        try:
            yield from pool.map(self._run, batches)
        finally:
            pool.shutdown(cancel_futures=True)

    def _run(self, batch: tuple[Array, Array]) -> Array:
        (rows,) = self._session.run(None, self._architecture.inputs(*batch))
        shape = (-1, rows.shape[1]) if self._architecture.task.kind == "states" else (-1,)
        result: Array = rows.reshape(len(batch[0]), *shape)
        return result
