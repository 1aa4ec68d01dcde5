// Serves index.html, and compiles src/NAME.ts whenever /src/NAME.js is asked for.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import ts from "typescript";

const compilerOptions = { target: "ES2022", module: "ES2022" };
const port = Number(process.env.PORT ?? 3000);

async function content(path) {
  if (path === "/") return ["text/html", await readFile("index.html")];
  const [, name] = path.match(/^\/src\/(\w+)\.js$/);
  const source = await readFile(`src/${name}.ts`, "utf8");
  return ["text/javascript", ts.transpileModule(source, { compilerOptions }).outputText];
}

createServer((request, response) => {
  content(request.url.split("?")[0]).then(
    ([type, body]) => response.writeHead(200, { "content-type": `${type}; charset=utf-8` }).end(body),
    () => response.writeHead(404).end("Not found"),
  );
}).listen(port, "127.0.0.1", () => console.log(`http://localhost:${port}`));
