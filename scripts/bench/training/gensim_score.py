"""gensim_score.py VECTORS: gensim's scores for a word2vec binary file, on the question sets that it ships."""

import json
import sys

from gensim.models import KeyedVectors
from gensim.test.utils import datapath

vectors = KeyedVectors.load_word2vec_format(sys.argv[1], binary=True)
analogy, _ = vectors.evaluate_word_analogies(datapath("questions-words.txt"), restrict_vocab=30000)
_, spearman, _ = vectors.evaluate_word_pairs(datapath("wordsim353.tsv"))
print(json.dumps({"analogy": analogy, "wordsim": spearman.statistic}))
