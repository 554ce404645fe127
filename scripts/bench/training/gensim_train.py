"""gensim_train.py CORPUS OUTPUT MODEL LOSS WORKERS [subwords]: gensim in its fastest form, with the benchmark's settings.

FastText's own defaults are n-grams of 3 to 6 characters in 2,000,000 buckets, as ours are.
"""

import sys

from gensim.models import FastText, Word2Vec

corpus, output, model, loss, workers, *subwords = sys.argv[1:]
(FastText if subwords else Word2Vec)(
    corpus_file=corpus,
    sg=int(model == "skipgram"),
    hs=int(loss == "hierarchical"),
    negative=5 if loss == "negative" else 0,
    vector_size=100,
    window=5,
    min_count=5,
    sample=1e-3,
    epochs=5,
    alpha=0.025,
    seed=1,
    workers=int(workers),
).wv.save_word2vec_format(output, binary=True)
