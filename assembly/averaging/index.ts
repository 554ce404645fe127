// The averaging proxy.
// @module averaging
export { collapseProxy, prepareCollapse } from "./collapse";
export { copiedRow, copyCount, createProxy, findCopy, proxyRunOffsets, reserveCopies, writeableCopy } from "./proxy";
