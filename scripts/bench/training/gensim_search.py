"""gensim_search.py MATRIX QUERIES: times most_similar on the first rows of an .npy, with norms already cached."""

import json
import statistics
import sys
import time

import numpy
from gensim.models import KeyedVectors

matrix = numpy.load(sys.argv[1])
vectors = KeyedVectors(matrix.shape[1])
vectors.add_vectors([str(row) for row in range(len(matrix))], matrix)
vectors.most_similar("0")

seconds, nearest = [], []
for row in range(int(sys.argv[2])):
    start = time.perf_counter()
    nearest.append(vectors.most_similar(str(row), topn=10)[0][0])
    seconds.append(time.perf_counter() - start)
print(json.dumps({"one": statistics.median(seconds), "all": sum(seconds), "nearest": nearest}))
