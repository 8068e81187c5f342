"""The networks of the reader and the answerer. Each is a MiniLM of six layers with a small table of words.

The reader gives each word two tags, and a share in the vector of its clause. The answerer gives one score to a question
and a sentence.
"""

from functools import cache
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from labels import CLAUSE_TAGS, WORD_TAGS

BASE = "sentence-transformers/all-MiniLM-L6-v2"
BASE_OF_ANSWERER = "cross-encoder/ms-marco-MiniLM-L6-v2"
WIDTH, HEADS, LAYERS = 384, 12, 6
# src/inference/reader.rs has the same two limits.
MOST_PIECES, MOST_PIECES_A_WORD = 128, 4
# Each run of this many numbers of a word's vector is stored as one byte, which picks one of 256 runs.
RUN = 4
# A clause's vector has a direction of this many numbers, and then two biases.
# src/model/clause_vector.rs has the same size.
DIRECTION, SCALE = 64, 12.0
DROPOUT = 0.1
HIDDEN_WORD = "[MASK]"
SENTENCE_SCORE = len(CLAUSE_TAGS) + len(WORD_TAGS)
# Where the processor has 16-bit floats, they make training nearly three times as fast.
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def tokenizer_file() -> Path:
    return Path(hf_hub_download(BASE, "tokenizer.json"))


@cache
def tokenizer() -> Tokenizer:
    loaded = Tokenizer.from_file(str(tokenizer_file()))
    loaded.no_padding()
    return loaded


@cache
def pieces_of(word: str) -> list[int]:
    ids: list[int] = tokenizer().encode(word, add_special_tokens=False).ids
    return ids[:MOST_PIECES_A_WORD] or [tokenizer().token_to_id("[UNK]")]


def encode(words: list[str]) -> tuple[list[int], list[int], list[int]]:
    """Gives the ids, a 1 for each piece of a capitalised word, and the position of each word's first piece."""
    ids, capitals, starts = [tokenizer().token_to_id("[CLS]")], [0], []
    for word in words:
        pieces = pieces_of(word)
        if len(ids) + len(pieces) >= MOST_PIECES:
            break
        starts.append(len(ids))
        ids += pieces
        capitals += [int(word[0].isupper())] * len(pieces)
    return [*ids, tokenizer().token_to_id("[SEP]")], [*capitals, 0], starts


class WordTable(nn.Module):
    """The frozen word vectors, in a sixteenth of their size."""

    codes: Tensor
    runs: Tensor
    scales: Tensor

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        scales = vectors.std(dim=1, keepdim=True)
        points = (vectors / scales).reshape(-1, RUN)
        sample = points[torch.randperm(len(points))[:100_000]]
        runs = sample[:256].clone()
        for _ in range(25):
            nearest = torch.cdist(sample, runs).argmin(dim=1)
            runs = torch.zeros_like(runs).index_add(0, nearest, sample) / nearest.bincount(minlength=256)[:, None]
        codes = torch.cat([torch.cdist(chunk, runs).argmin(dim=1) for chunk in points.split(20_000)])
        self.register_buffer("codes", codes.reshape(len(vectors), -1).to(torch.uint8))
        self.register_buffer("runs", runs)
        self.register_buffer("scales", scales)

    def forward(self, ids: Tensor) -> Tensor:
        return self.runs[self.codes[ids].long()].flatten(2) * self.scales[ids]


def linear(weights: dict[str, Tensor], *names: str) -> nn.Linear:
    """Joins the named layers into one, whose outputs are theirs side by side."""
    weight = torch.cat([weights[f"{name}.weight"] for name in names])
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight, "bias": torch.cat([weights[f"{name}.bias"] for name in names])})
    return layer


def norm(weights: dict[str, Tensor], name: str) -> nn.LayerNorm:
    layer = nn.LayerNorm(WIDTH, eps=1e-12)
    layer.load_state_dict({part: weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias")})
    return layer


class Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], name: str) -> None:
        super().__init__()
        self.attend = linear(weights, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        self.mix = linear(weights, f"{name}.attention.output.dense")
        self.mix_norm = norm(weights, f"{name}.attention.output")
        self.widen = linear(weights, f"{name}.intermediate.dense")
        self.narrow = linear(weights, f"{name}.output.dense")
        self.narrow_norm = norm(weights, f"{name}.output")
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        heads = self.attend(states).reshape(states.shape[0], -1, 3, HEADS, WIDTH // HEADS).permute(2, 0, 3, 1, 4)
        scores = heads[0] @ heads[1].transpose(2, 3) * (WIDTH // HEADS) ** -0.5
        shares = (scores if mask is None else scores + mask).softmax(dim=3)
        attended = (shares @ heads[2]).transpose(1, 2).reshape(states.shape[0], -1, WIDTH)
        states = self.mix_norm(states + self.dropout(self.mix(attended)))
        result: Tensor = self.narrow_norm(states + self.dropout(self.narrow(nn.functional.gelu(self.widen(states)))))
        return result


class ClauseVectors(nn.Module):
    """Gives each piece its share in the vector of its clause, which is the mean of those shares."""

    def __init__(self) -> None:
        super().__init__()
        # A word's own vector counts as much as its context says, so that two sentences can share a rare word.
        self.word = nn.Linear(WIDTH, DIRECTION, bias=False)
        self.weight = nn.Linear(WIDTH, 1)
        self.context = nn.Linear(WIDTH, DIRECTION + 2)
        nn.init.orthogonal_(self.word.weight)
        nn.init.normal_(self.context.weight, std=0.002)
        nn.init.zeros_(self.context.bias)
        nn.init.constant_(self.context.bias[DIRECTION:], -SCALE / 4)

    def forward(self, words: Tensor, states: Tensor) -> Tensor:
        direction, biases = self.context(states).split([DIRECTION, 2], dim=2)
        return torch.cat([direction + 20 * self.word(words) * self.weight(states).sigmoid(), biases], dim=2)


class Encoder(nn.Module):
    """A pretrained BERT, whose word vectors stay as they are."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.words = WordTable(weights["embeddings.word_embeddings.weight"])
        self.positions = nn.Parameter(weights["embeddings.position_embeddings.weight"][:MOST_PIECES].clone())
        self.types = nn.Parameter(weights["embeddings.token_type_embeddings.weight"].clone())
        self.norm = norm(weights, "embeddings")
        self.dropout = nn.Dropout(DROPOUT)
        self.layers = nn.ModuleList(Layer(weights, f"encoder.layer.{number}") for number in range(LAYERS))

    def states(self, words: Tensor, types: Tensor, mask: Tensor | None) -> Tensor:
        states: Tensor = words + self.positions[: words.shape[1]] + nn.functional.embedding(types, self.types)
        states = self.dropout(self.norm(states))
        for layer in self.layers:
            states = layer(states, mask)
        return states

    def run_batch(self, ids: list[list[int]], types: list[list[int]]) -> tuple[Tensor, Tensor]:
        """Pads the texts to one length. Gives the output, and whether each position is a piece of its text."""
        length = max(map(len, ids))
        padded = [torch.tensor([row + [0] * (length - len(row)) for row in rows]) for rows in (ids, types)]
        is_piece = padded[0] != 0
        with torch.autocast("cpu", enabled=HAS_BFLOAT16 and self.training):
            output = self(*padded, ~is_piece[:, None, None, :] * -1e4)
        return output.float(), is_piece


class Answerer(Encoder):
    def __init__(self) -> None:
        stored = load_file(hf_hub_download(BASE_OF_ANSWERER, "model.safetensors"))
        weights = {name.removeprefix("bert."): weight for name, weight in stored.items()}
        super().__init__(weights)
        self.pool = linear(weights, "pooler.dense")
        self.score = linear(weights, "classifier")

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor | None = None) -> Tensor:
        """Gives the log odds that the second text answers the first."""
        odds: Tensor = self.score(self.pool(self.states(self.words(ids), types, mask)[:, 0]).tanh())
        return odds


class Reader(Encoder):
    def __init__(self) -> None:
        weights = load_file(hf_hub_download(BASE, "model.safetensors"))
        # The base model ignores case. Its type for the second text of a pair learns to mean a capital letter.
        weights["embeddings.token_type_embeddings.weight"] = weights["embeddings.token_type_embeddings.weight"][[0, 0]]
        super().__init__(weights)
        # The last score tells whether the sentence has any clause that is worth keeping.
        self.tags = nn.Linear(WIDTH, SENTENCE_SCORE + 1)
        self.vectors = ClauseVectors()

    def forward(self, ids: Tensor, capitals: Tensor, mask: Tensor | None = None) -> Tensor:
        """Each piece gets the scores of its tags, that of the sentence, and its share in a vector."""
        words = self.words(ids)
        states = self.states(words, capitals, mask)
        return torch.cat([self.tags(states), self.vectors(words, states)], dim=2)

    def read(self, sentences: list[list[str]]) -> tuple[Tensor, Tensor, list[list[int]]]:
        """Gives the rows of a batch, the mean row of each sentence, and the position of each word."""
        ids, capitals, starts = map(list, zip(*map(encode, sentences), strict=True))
        rows, is_piece = self.run_batch(ids, capitals)
        shares = is_piece / is_piece.sum(dim=1, keepdim=True)
        return rows, (rows * shares[:, :, None]).sum(dim=1), starts
