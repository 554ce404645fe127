// The server lies beside the page, so that the npm package has it too.
import "../examples/playground/serve.js";
