// node wasi.js PROGRAM: runs a WebAssembly program, with no access to files.
const { readFileSync } = require("node:fs");
const { WASI } = require("node:wasi");

const wasi = new WASI({ version: "preview1", args: process.argv.slice(2), returnOnExit: true });
const code = new WebAssembly.Module(readFileSync(process.argv[2]));
const program = new WebAssembly.Instance(code, { wasi_snapshot_preview1: wasi.wasiImport });
process.exitCode = wasi.start(program);
