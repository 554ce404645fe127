import * as nd from "../../src/index.js";
import { FLOAT_DTYPES } from "../support/helpers.js";
import { agreeWithNumpy } from "./numpy.js";

agreeWithNumpy({
  transpose: { inputs: (draw) => ({ a: draw.array() }), ours: ({ a }) => a.transpose(), numpy: "a.T" },
  reshape: {
    inputs: (draw) => ({ a: draw.array(), shape: [draw.integer(1, 3), -1] }),
    ours: ({ a, shape }) => a.reshape(shape),
    numpy: "a.reshape(shape)",
  },
  "astype to a float": {
    inputs: (draw) => ({ a: draw.array(), dtype: draw.pick(FLOAT_DTYPES) }),
    ours: ({ a, dtype }) => a.astype(dtype),
    numpy: "a.astype(dtype)",
  },
  copyTo: {
    inputs: (draw) => {
      const shape = draw.shape();
      return { a: draw.array({ shape: draw.broadcastable(shape) }), shape };
    },
    ours: ({ a, shape }, { out = nd.zeros(shape, { dtype: a.dtype }) } = {}) => {
      nd.copyTo(out, a);
      return out;
    },
    numpy: "np.broadcast_to(a, shape)",
    out: true,
  },
});
