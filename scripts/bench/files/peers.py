"""Makes the inputs without ndwasm, and times gensim's loads."""

import json
import os
import sys
import time

import numpy as np

ROWS, DIM = 400_000, 100


def write_vectors(file, binary):
    random = np.random.default_rng(1)
    lengths = random.integers(1, 9, ROWS)
    letters = random.integers(ord("a"), ord("z") + 1, (ROWS, 8), dtype=np.uint8)
    matrix = random.normal(0, 0.4, (ROWS, DIM)).astype(np.float32)
    numbers = b" %.6f" * DIM  # as the C program prints them
    file.write(b"%d %d\n" % (ROWS, DIM))
    for row, vector in enumerate(matrix):
        key = b"%s%x" % (letters[row, : lengths[row]].tobytes().replace(b"e", "é".encode()).upper(), row)
        file.write(key + (b" " + vector.tobytes() if binary else numbers % tuple(vector.tolist())) + b"\n")


def make(path):
    with open(path + ".tmp", "wb") as file:
        if path.endswith(".npy"):
            np.save(file, np.random.default_rng(1).random((10_000, 10_000), dtype=np.float32))
        else:
            write_vectors(file, binary=path.endswith(".bin"))
    os.replace(path + ".tmp", path)


def gensim(path):
    from gensim.models import KeyedVectors

    start = time.perf_counter()
    values = KeyedVectors.load_word2vec_format(path, binary=path.endswith(".bin")).vectors.ravel()
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "size": values.size, "ends": values[[0, -1]].tolist()}))


{"make": make, "gensim": gensim}[sys.argv[1]](sys.argv[2])
