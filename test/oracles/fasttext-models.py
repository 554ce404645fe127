"""Trains small fastText models into a folder, and prints what fastText says of them and of the models that it is given.

    fasttext-models.py FOLDER [MODEL...]
"""
import json
import random
import sys
from pathlib import Path

import fasttext
import gensim
from gensim.models.fasttext import load_facebook_vectors

WORDS = ["the", "</s>", "king", "Kingdoms", "größe", "gro\u0308ße", "don’t", "don't", "日本語", "x", "", "t1w3", "naïveté😀"]
TEXTS = ["t1w3 t1w4 unseen t2w1", "t7w0", "Bonjour à tous,\tmes amis", "__label__t1 t3w3 t3w3 größe", "Это русский текст."]

# It warns of a change from 2019 at each load.
fasttext.FastText.eprint = lambda *_: None

folder = Path(sys.argv[1])
random.seed(1)
corpus = folder / "corpus.txt"
with corpus.open("w") as lines:
    for line in range(1500):
        # Labels of equal counts make ties in the tree, and a quantized output needs 256 of them.
        topic = line % 10 if line % 3 else line % 300 + line // 300 % 3
        print(f"__label__t{topic}", *(f"t{topic % 10}w{random.randrange(30)}" for _ in range(6)), "don't größe the", file=lines)


def trained():
    small = dict(input=str(corpus), dim=7, epoch=3, bucket=600, thread=10, verbose=0, minCount=1)
    yield "skipgram.bin", fasttext.train_unsupervised(**small)
    yield "words-only.bin", fasttext.train_supervised(**small, lr=1)
    for loss in ["softmax", "hs", "ova", "ns"]:
        model = fasttext.train_supervised(**small, lr=0.5, loss=loss, wordNgrams=3, minn=2, maxn=4)
        yield f"{loss}.bin", model
        if loss == "softmax":
            model.quantize(input=str(corpus), cutoff=400, qnorm=True, qout=True, dsub=3)
            yield "pruned.ftz", model
        elif loss == "hs":
            model.quantize(dsub=2)
            yield "quantized.ftz", model


def answers_of(path):
    model = fasttext.load_model(str(path))
    is_classifier = model.f.getArgs().model.name == "supervised"
    words, counts = model.get_words(include_freq=True, on_unicode_error="replace")
    return {
        "path": str(path),
        "first": [[word, int(count)] for word, count in zip(words[:20], counts)],
        "vectors": [[word, model.get_word_vector(word).tolist()] for word in WORDS + words[:20] + words[-5:]],
        "labels": [[text, model.f.predict(text + "\n", 3, 0.0, "strict")] for text in TEXTS if is_classifier],
    }


def answers_of_old(path):
    """fastText no longer reads its own first format, and gensim does."""
    vectors = load_facebook_vectors(str(path))
    first = [[word, int(vectors.get_vecattr(word, "count"))] for word in vectors.index_to_key[:20]]
    words = [word for word in WORDS + vectors.index_to_key[:20] if word not in ("", "</s>")]
    return {"path": str(path), "first": first, "vectors": [[word, vectors[word].tolist()] for word in words], "labels": []}


paths = [Path(path) for path in sys.argv[2:]]
for name, model in trained():
    paths.append(folder / name)
    model.save_model(str(folder / name))
shipped = Path(gensim.__file__).parent / "test/test_data"
paths += [shipped / name for name in ["lee_fasttext_new.bin", "crime-and-punishment.bin", "toy-model.bin"]]
old = [answers_of_old(shipped / name) for name in ["lee_fasttext.bin", "non_ascii_fasttext.bin"]]
print(json.dumps({"models": [answers_of(path) for path in paths] + old, "shipped": str(shipped)}))
