// run.js - runs the demo until it is interrupted.

import { PATROL } from "../tools/programs.js";
import { startDemo } from "./demo.js";

const { address, broker } = await startDemo();
console.log(`Five bots are playing. Watch them at

    ${address}

To join them, run: ${PATROL} --server ${broker.tcpAddress}
Ctrl-C stops everything.`);
