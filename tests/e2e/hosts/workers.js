const { Worker, isMainThread, parentPort } = require("worker_threads");
const { execFileSync } = require("child_process");

if (isMainThread) {
    new Worker(__filename).on("message", (sum) =>
        console.log(`${sum} ${execFileSync("echo", ["child"])}`));
} else {
    parentPort.postMessage(Array.from({ length: 1e5 }, (_, i) => ({ i })).reduce((a, b) => a + b.i, 0));
}
