// Compiled under checkJs, and never run: the parameters of a function written inline need no annotation.
import * as nd from "ndwasm";

const x = nd.ones(3);
const step = nd.compile((u, v, dt) => nd.add(u, nd.multiply(v.slice("::-1"), dt / 2)));
const gradient = nd.grad(({ w }, input) => nd.sum(nd.multiply(w, input)));
export const percent = nd.compile((u, v) => nd.mean(nd.multiply(u, v)).item() * 100);
const both = nd.valueAndGrad((w) => nd.mean(nd.square(w.T)));

export const results = [step(x, x, 0.1).shape, gradient({ w: x }, x).w, both(x).value.item() * 2];
