// The averaging proxy.
export { collapseProxy, prepareCollapse } from "./collapse";
export { copiedRow, copyCount, createProxy, findCopy, proxyRunOffsets, reserveCopies, writeableCopy } from "./proxy";
