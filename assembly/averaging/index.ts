// The averaging proxy.
// @module averaging
export { addChanges } from "./changes";
export { collapseOrthogonally, collapseProxy, prepareCollapse } from "./collapse";
export { copiedRow, copyCount, createProxy, findCopy, proxyRunOffsets, reserveCopies, writeableCopy } from "./proxy";
