// The averaging proxy.
// @module averaging
export { collapseOrthogonally, collapseProxy, prepareCollapse } from "./collapse";
export { copiedRow, copyCount, createProxy, findCopy, proxyRunOffsets, reserveCopies, writeableCopy } from "./proxy";
