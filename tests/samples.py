"""Invented annotations, and tiny encoders that can learn them in seconds."""

import json
import random
import re
import string

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast, set_seed

NAMES = {
    "person": ["Mira Holt", "Tomas Berg", "Ana", "Li Wen", "Omar Reyes", "Greta"],
    "company": ["Norvane", "Kestrel Airways", "Altix", "Bluefield Labs"],
    "city": ["Oslo", "Lima", "Cape Town", "Turin"],
    None: ["last spring", "a decade ago", "yesterday"],
}
# Slots are numbered from 0, in order.
PATTERNS = [
    ("<person> works for <company>.", [(0, "works_for", 1)]),
    ("<company> employs <person> and <person>.", [(1, "works_for", 0), (2, "works_for", 0)]),
    ("<person> founded and runs <company>.", [(0, "founded", 1), (0, "works_for", 1)]),
    ("<company> has offices in <city> and <city>.", [(0, "based_in", 1), (0, "based_in", 2)]),
    ("<person> married <person>.", [(0, "married", 1), (1, "married", 0)]),
    ("<company> opened <>.", [(0, "opened", 1)]),
    ("<person> read about <company>.", []),
    ("Nothing happened.", []),
]
MIRA = "Mira Holt works for Norvane."


def annotate(pattern, links, draw):
    text, spans, used = "", [], set()
    for index, part in enumerate(re.split("<(.*?)>", pattern)):
        if index % 2:
            label = part or None
            part = draw.choice([name for name in NAMES[label] if name not in used])
            used.add(part)
            spans.append({"text": part, "label": label, "start": len(text), "end": len(text) + len(part)})
        text += part
    relations = [{"head": spans[head], "label": label, "tail": spans[tail]} for head, label, tail in links]
    return {"text": text, "entities": [span for span in spans if span["label"]], "relations": relations}


def make_records(count, seed=0):
    draw = random.Random(seed)
    return [annotate(*PATTERNS[index % len(PATTERNS)], draw) for index in range(count)]


def span(text, part, label, occurrence=0):
    start = [match.start() for match in re.finditer(re.escape(part), text)][occurrence]
    return {"text": part, "label": label, "start": start, "end": start + len(part)}


def triples(record):
    return {(r["head"]["text"], r["label"], r["tail"]["text"]) for r in record["relations"]}


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def make_encoder(folder, kind="bert"):
    """A random encoder, with the kind of tokenizer that its family uses."""
    corpus = [record["text"] for record in make_records(200)] + [" ".join(string.printable), string.printable]
    special = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    options = {"vocab_size": 600, "special_tokens": list(special.values()), "show_progress": False}
    pair = "[CLS] $A [SEP] $B:1 [SEP]:1"
    if kind == "bert":
        words = sorted({word for text in corpus for word in re.findall(r"\w+|\S", text)})
        pieces = [*special.values(), *words, *(f"##{letter}" for letter in string.ascii_letters + string.digits)]
        tokenizer = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.decoder = decoders.WordPiece()
    elif kind == "deberta-v2":
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        tokenizer.train_from_iterator(corpus, trainers.UnigramTrainer(unk_token="[UNK]", **options))
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        tokenizer.train_from_iterator(corpus, trainers.BpeTrainer(initial_alphabet=alphabet, **options))
        pair = "[CLS] $A [SEP] [SEP] $B [SEP]"
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", pair, [("[CLS]", 2), ("[SEP]", 3)])
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)

    set_seed(0)
    config = AutoConfig.for_model(
        kind,
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=48,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=128,
        pad_token_id=0,
        bos_token_id=2,
        eos_token_id=3,
    )
    AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)
