"""gensim_train.py CORPUS OUTPUT MODEL LOSS WORKERS: gensim in its fastest form, with the benchmark's settings."""

import sys

from gensim.models import Word2Vec

corpus, output, model, loss, workers = sys.argv[1:]
Word2Vec(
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
