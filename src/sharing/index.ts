// The public names of this folder.
export { attach, share, type Ticket } from "./share.js";
