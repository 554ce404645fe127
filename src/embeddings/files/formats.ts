/** word2vec's binary and text formats. fastText's `.vec` is the text one. */
export type Word2VecFormat = "binary" | "text";

/** The formats that vectors are saved in. Only an .npz holds any keys, and the words' counts. */
export type VectorFormat = Word2VecFormat | "npz";
