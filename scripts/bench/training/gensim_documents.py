"""gensim_documents.py CORPUS MODEL STEP: trains paragraph vectors, one for each line, in gensim's fastest form.

Prints the seconds that training took, and how often the vector inferred for every STEP-th line finds that line first.
"""

import json
import sys
import time

from gensim.models import Doc2Vec

corpus, kind, step = sys.argv[1:]
start = time.perf_counter()
model = Doc2Vec(
    corpus_file=corpus,
    dm=int(kind == "dm"),
    vector_size=100,
    window=5,
    negative=5,
    min_count=5,
    sample=1e-3,
    epochs=10,
    alpha=0.025,
    seed=1,
    workers=2,
)
seconds = time.perf_counter() - start

with open(corpus) as lines:
    probes = list(enumerate(lines))[:: int(step)]
nearest = [model.dv.most_similar([model.infer_vector(line.split(), epochs=20)], topn=1)[0][0] for _, line in probes]
print(json.dumps({"seconds": seconds, "found": sum(key == tag for key, (tag, _) in zip(nearest, probes)) / len(probes)}))
