// Tells what a file is by its first bytes. Its name counts only where they leave a doubt.
playground.identify = (() => {
  const { headOf } = playground.bytes;
  const WHAT_OPENS = "Drop a text, a CSV table, word vectors, an array file or an ONNX model.";
  const ARRAYS_NAME = /\.(npy|npz|safetensors|nd4j)(\.gz)?$/i;
  const MODEL_NAME = /\.onnx(\.gz)?$/i;

  const refusal = (what, advice = WHAT_OPENS) => ({ kind: "refused", reason: `is ${what}. ${advice}` });
  const EXPORT_FROM_PYTORCH =
    "Export the model with torch.onnx.export, or save its weights as .safetensors, and drop that.";
  const SAVE_AS_NPZ = "Save its arrays with numpy.savez, and drop the .npz.";

  /** The first pattern that the start of the file matches decides. They are strings, for their control characters. */
  const SIGNATURES = [
    ["\x93NUMPY", { kind: "arrays" }],
    [".{5}\0\0\0\\{", { kind: "arrays" }], // safetensors
    [".?\0.(HEAP|DIRECT|JAVACPP|LONG_SHAPE|MIXED_DATA_TYPES)", { kind: "arrays" }], // ND4J
    ["PK\x03\x04.*/data\\.pkl", refusal("a PyTorch checkpoint", EXPORT_FROM_PYTORCH)],
    [
      "PK\x03\x04.*(\\[Content_Types]\\.xml|_rels/|docProps/|xl/|vnd\\.oasis)",
      refusal("an office document", "Save a sheet as CSV, or a document as plain text, and drop that."),
    ],
    ["PK\x03\x04.*\\.npy", { kind: "arrays" }],
    ["PK(\x03\x04|\x05\x06)", { kind: "zip" }],
    ["\xd0\xcf\x11\xe0", refusal("an office document", "Save it as CSV or as plain text, and drop that.")],
    ["\x80[\x02-\x05]", refusal("a Python pickle", `It may hold code, so the page does not read it. ${SAVE_AS_NPZ}`)],
    ["\x89HDF", refusal("an HDF5 file", SAVE_AS_NPZ)],
    ["PAR1\x15|ARROW1\0", refusal("a Parquet or Arrow table", "Save it as CSV, and drop that.")],
    ["\xba\x16\x4f\x2f", refusal("a fastText model", "Drop the .vec file that comes with it.")],
    [".\0\0\0(ORTM|TFL3)|GGUF.\0", refusal("a model in a format other than ONNX", "Drop an .onnx file of it.")],
    [
      "\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4}|II\\*\0|MM\0\\*|.{4}ftyp(avif|hei[cx])|(<\\?xml[^>]*>\\s*)?<svg",
      refusal("a picture", "To see its pixels under “Arrays” or give them to a model, save them with numpy.save."),
    ],
    ["ID3[\x02-\x04]|OggS\0|fLaC|RIFF.{4}(WAVE|AVI )|\0.{3}ftyp|\x1a\x45\xdf\xa3", refusal("a sound or a video")],
    ["%PDF-", refusal("a PDF", "To train on it, save it as plain text, and drop that.")],
    [
      "BZh[1-9]1AY|\xfd7zXZ|\\(\xb5/\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]",
      refusal("an archive", "Unpack it, and drop what is inside."),
    ],
    [
      "version https://git-lfs",
      refusal("a Git LFS pointer, not the file that it stands for", "Run “git lfs pull”, and drop it again."),
    ],
    ["\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]", { kind: "model" }], // ONNX: its version, and another field
    ["\xff\xfe", { kind: "text", encoding: "utf-16le" }],
    ["\xfe\xff", { kind: "text", encoding: "utf-16be" }],
  ].map(([pattern, identity]) => [new RegExp(`^(${pattern})`, "s"), identity]);
  const SIGNATURE_BYTES = 300;

  /** Text has no control characters but white space, and the odd escape or end-of-file mark. */
  const isBinary = (bytes) => bytes.filter((byte) => byte < 9 || (byte > 13 && byte < 26)).length > bytes.length / 100;

  function withoutSignature({ name }, head, start) {
    const claimsFormat = ARRAYS_NAME.test(name) || MODEL_NAME.test(name);
    if (!isBinary(head)) {
      if (!claimsFormat) return { kind: "text" };
      const what = /^\s*</.test(start) ? "a web page" : "plain text";
      return refusal(`${what}, whatever its name says`, "Download or save the file again, and drop that.");
    }
    if (claimsFormat) return { kind: MODEL_NAME.test(name) ? "model" : "arrays" };
    // word2vec's binary format starts with a line that gives the table's shape.
    if (/^\d+ \d+ *\r?\n/.test(start)) return { kind: "vectors" };
    return refusal("neither text nor in a format that the page knows");
  }

  /**
   * Gives `{ kind }`, which is "arrays", "vectors", "model", "zip", "text" or "refused". A refusal has a `reason`, and a
   * text that starts with a byte-order mark for UTF-16 has an `encoding`.
   */
  return async function identify(file) {
    const head = await headOf(file).catch(() => undefined);
    if (!head) return refusal("not readable", "It may have been moved or changed. Choose it again with “Open…”.");
    if (file.size === 0) return refusal("empty");
    if (head.length === 0) return refusal("a gzip file that is empty or damaged", "Download or pack it again.");
    const start = String.fromCharCode(...head.subarray(0, SIGNATURE_BYTES));
    return SIGNATURES.find(([pattern]) => pattern.test(start))?.[1] ?? withoutSignature(file, head, start);
  };
})();
