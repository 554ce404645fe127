// What the seed models are written with. A tensor's values repeat until its shape is full.

export const floats = (...shape) => ({ dtype: "float32", shape, values: [0.5, -1, 2] });
export const bytes = (dtype, ...shape) => ({ dtype, shape, values: [1, 7, 3] });
export const indices = (dtype, ...shape) => ({ dtype, shape, values: [1, 0] });
export const count = (value) => ({ dtype: "int64", shape: [], values: [value] });
export const list = (...values) => ({ dtype: "int64", shape: [values.length], values });
export const scalar = (value) => ({ dtype: "float32", shape: [], values: [value] });
export const factors = (...values) => ({ dtype: "float32", shape: [values.length], values });

/** One node that reads the tensors in order. Null is an absent input. */
export function single(type, tensors, attributes = {}, { outputs = ["y"], opset = 21 } = {}) {
  const names = tensors.map((tensor, index) => (tensor ? `t${index}` : "_"));
  return {
    opset,
    nodes: [{ outputs, type, inputs: names, attributes }],
    tensors: Object.fromEntries(tensors.flatMap((tensor, index) => (tensor ? [[names[index], tensor]] : []))),
  };
}

export const microsoft = (type, ...rest) => single(`com.microsoft.${type}`, ...rest);

/** The last argument of `single`, for a node with several outputs. */
export const giving = (length, opset = 21) => ({ outputs: ["y", "z", "u", "v"].slice(0, length), opset });

/** Nodes written `"y = Op a b"`, alone or in a list with their attributes. */
export function chain(tensors, ...lines) {
  const nodes = lines.map((line) => {
    const [text, attributes = {}] = [line].flat();
    const [outputs, [type, ...inputs]] = text.split(" = ").map((side) => side.split(" "));
    return { outputs, type, inputs, attributes };
  });
  return { opset: 17, nodes, tensors };
}
