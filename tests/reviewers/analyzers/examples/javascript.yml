# Each example is run as JavaScript, TypeScript and TSX.
js-sql-injection:
  invalid:
    - function f(db, n) { db.query(`SELECT * FROM t WHERE n = '${n}'`) }
    - const f = async (req) => { const { id } = req.params; const q = "DELETE FROM t WHERE id = " + id; await db.run(q) }
    - function f(db, { n }) { let q = "SELECT a FROM t"; if (n) q += " WHERE n = " + n; return db.prepare(q).all() }
    - 'function f(n) { db.query({ text: "SELECT a FROM t WHERE n = " + n }) }'
    - function f(names) { names.forEach((n) => db.exec(`INSERT INTO t VALUES ('${n}')`)) }
  valid:
    - function f(db, n) { db.query("SELECT * FROM t WHERE n = $1", [n]) }
    - function f(db, n) { db.query(sql`SELECT * FROM t WHERE n = ${n}`); db.query`SELECT a FROM t WHERE n = ${n}` }
    - function f(db, n) { db.query("SELECT * FROM t WHERE n = " + db.escape(n)) }
    - function f(ids) { db.query(`SELECT a FROM t WHERE id IN (${ids.map(() => "?").join(",")})`, ids) }
    - TABLES.forEach((t) => db.exec(`DROP TABLE ${t}`))
    - function f(k) { if (!SORTS.includes(k)) return; db.all(`SELECT a FROM t ORDER BY ${k}`) }
    - function f(id) { return http.get(`${API}/users?q=select name from users where id=${id}`) }
js-sql-fragment-injection:
  invalid: ["function f(n) { knex('t').whereRaw(`n = ${n}`) }"]
  valid: ["function f(n) { knex('t').whereRaw('n = ?', [n]) }"]
js-command-injection:
  invalid:
    - const { exec } = require("child_process"); function f(d) { exec("ls " + d) }
    - import * as proc from "node:child_process"; function f(d) { const c = `ls ${d}`; proc.execSync(c) }
    - import { exec } from "child_process"; const run = promisify(exec); const f = (d) => run(`ls ${d}`)
    - function f(d) { require("child_process").exec("ls " + d) }
  valid:
    - import cp from "child_process"; function f(d) { /a/.exec("x" + d); pattern.exec(`y${d}`); cp.exec("ls") }
    - import { execFile } from "child_process"; function f(d) { execFile("ls", [d]) }
js-shell-spawn:
  invalid: ["function f(d) { spawn('sh', ['-c', `ls ${d}`]) }", "function f(d) { spawn('ls', [d], { shell: true }) }"]
  valid: ["function f(d) { spawn('ls', [d]) }", "function f(cwd) { spawn('ls', { shell: true, cwd }) }"]
js-code-injection:
  invalid: ["function f(req) { return eval(req.body.x) }", "function f(b) { return new Function('return ' + b) }"]
  valid: ["new Function('return this')"]
js-unsafe-deserialisation:
  invalid: ["const s = require('node-serialize'); function f(req) { s.unserialize(req.cookies.a) }"]
  valid: ["function f(req) { JSON.parse(req.cookies.a) }"]
js-html-injection:
  invalid: ["function f(n) { el.innerHTML = `<b>${n}</b>` }", "function f(req, res) { res.send('<b>' + req.query.n) }"]
  valid: ["function f(n) { el.innerHTML = `<b>${escapeHtml(n)}</b>`; el.innerHTML = '' }"]
js-path-traversal:
  invalid: ["function f(req) { fs.readFile(path.join(DIR, req.query.n), done) }"]
  valid: ["function f(req, res) { res.sendFile(req.params.n, { root: DIR }) }"]
js-request-forgery:
  invalid: ["function f(req) { fetch(req.query.url) }"]
  valid: ["function f(req) { fetch(`${API}/a/${req.query.id}`) }"]
js-open-redirect:
  invalid: ["function f(req, res) { res.redirect(req.query.next) }"]
  valid: ["function f(req, res) { res.redirect('/u/' + req.params.id) }"]
js-tls-unverified:
  invalid: ["new Agent({ rejectUnauthorized: false })"]
  valid: ["new Agent({ rejectUnauthorized: true })"]
js-weak-random:
  invalid: ["const token = Math.random().toString(36)"]
  valid: ["const jitter = Math.random()"]
js-weak-password-hash:
  invalid: ["crypto.createHash('md5').update(password)"]
  valid: ["crypto.createHash('md5').update(body)"]
js-blocking-in-async:
  invalid: ["async function f(p) { return fs.readFileSync(p) }", "class A { static async f() { execSync('ls') } }"]
  valid: ["function f(p) { return fs.readFileSync(p) }", "async function main(p) { fs.readFileSync(p) }"]
js-async-foreach:
  invalid: ["xs.forEach(async (x) => { await save(x) })"]
  valid: ["xs.forEach((x) => save(x))"]
js-async-predicate:
  invalid: ["xs.filter(async (x) => ok(x))"]
  valid: ["xs.map(async (x) => ok(x))"]
js-promise-as-condition:
  invalid: ["async function can(u) {} function f(u) { if (!can(u)) return }"]
  valid: ["async function can(u) {} async function f(u) { if (!(await can(u)) || other(u)) return }"]
js-await-array:
  invalid: ["async function f() { await xs.map(async (x) => x) }"]
  valid: ["async function f() { await Promise.all(xs.map(async (x) => x)) }"]
js-assignment-as-condition:
  invalid: ["if (user.role = 'admin') {}"]
  valid: ["if (m = re.exec(s)) {}", "if ((a = b)) {}"]
js-nan-comparison: {invalid: ["x === NaN"], valid: ["x = NaN"]}
js-fresh-object-comparison: {invalid: ["x === []"], valid: ["x || []"]}
js-invalid-typeof: {invalid: ["typeof x === 'array'", "typeof x === undefined"], valid: ["typeof x === 'object'"]}
js-negated-operand: {invalid: ["!k in o"], valid: ["!(k in o)"]}
js-identical-operands: {invalid: ["a.x === a.x"], valid: ["a.x === b.x", "next() && next()"]}
js-constant-alternative: {invalid: ["if (r === 'a' || 'b') {}"], valid: ["if (r === 'a' || b) {}"]}
js-index-past-end:
  invalid: ["for (let i = 0; i <= xs.length; i++) { s += xs[i] }"]
  valid: ["for (let i = 0; i <= xs.length; i++) { row[i] = 0 }"]
js-indexof-as-condition: {invalid: ["if (xs.indexOf(x)) {}"], valid: ["if (xs.indexOf(x) > -1) {}"]}
js-map-parse-int: {invalid: ["xs.map(parseInt)"], valid: ["xs.map(Number)"]}
js-boolean-comparator: {invalid: ["xs.sort((a, b) => a > b)"], valid: ["xs.sort((a, b) => a > b ? 1 : -1)"]}
js-shared-fill: {invalid: ["g = Array(3).fill([])"], valid: ["g = Array(3).fill(0)"]}
js-discarded-result: {invalid: ["s.trim()"], valid: ["s = s.trim()"]}
js-error-not-thrown: {invalid: ["if (a) { new Error('x') }"], valid: ["throw new Error('x')"]}
js-return-in-finally:
  invalid: ["function f() { try { g() } finally { return 1 } }"]
  valid: ["function f() { try { return g() } finally { h() } }"]
js-unreachable-code:
  invalid: ["function f() {\n  return\n  g()\n}"]
  valid: ["function f() { if (a) return; g(); return h(); function h() {} }"]
js-duplicate-key: {invalid: ["x = { a: 1, b: 2, 'a': 3 }"], valid: ["x = { a: 1, b: { a: 2 } }"]}
js-duplicate-case:
  invalid: ["switch (a) { case 1: break; case 1: break }"]
  valid: ["switch (a) { case 1: break; case '1': break }"]
js-duplicate-condition: {invalid: ["if (a) {} else if (a) {}"], valid: ["if (a) {} else if (b) {}"]}
js-listener-never-removed:
  invalid: ["el.removeEventListener('a', () => f())"]
  valid: ["el.removeEventListener('a', f)"]
js-async-effect: {invalid: ["useEffect(async () => {}, [])"], valid: ["useEffect(() => {}, [])"]}
js-debugger: {invalid: ["debugger"], valid: ["log('debugger')"]}
js-focused-test: {invalid: ["it.only('a', f)"], valid: ["it('a', f)"]}
js-undefined-name:
  invalid:
    - export function f(total) { return totl }
    - function f() { if (1) { const a = 1 } return a }
    - module.exports = { handler }
    - export function f() { for (const x of []) {} return x }
  valid:
    - import a, { b as c } from "a"; import * as d from "d"; export { c as e }; a(c, d, process, fetch)
    - "function f({ a, b: [c], d = a, ...e }, ...g) { return [a, c, d, e, g, h, arguments]; function h() {} }"
    - function f() { { var a } try {} catch ({ message }) { return message + a } }
    - const f = function g(x) { return g(x) }; class A { m(y) { return new A(y, (z) => z) } }
    - if (typeof Widget !== "undefined") Widget.go()
    - "outer: for (const [k, v] of []) { k(v); continue outer }"
js-const-assignment:
  invalid: ["const n = 0; n++", "import a from 'a'; a = 1"]
  valid: ["const n = 0; function f(n) { n = 1 }", "for (let i = 0; ; i++) {}"]
syntax-error:
  invalid: ["function f() { if (a) { g() }", "<<<<<<< HEAD\na()\n=======\nb()\n>>>>>>> x"]
  valid: ["log('{')"]
