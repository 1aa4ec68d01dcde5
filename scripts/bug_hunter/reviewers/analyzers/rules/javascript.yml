# For JavaScript, TypeScript and TSX alike, so only kinds that all three grammars have.
# `metadata` has the keys of `Rule` in hits.py. A check looks at $INPUT, or else at the first
# argument of the call. The language is added when the file is loaded.
id: js-sql-injection
rule:
  kind: call_expression
  all:
    - has:
        field: arguments
        kind: arguments  # a tagged template binds its values
        any:
          - has: {kind: object, nthChild: 1, has: {kind: pair, regex: "^(text|sql|query):", pattern: $INPUT}}
          - kind: arguments
    - has:
        field: function
        regex: (^|\.)(query|execute|(run|exec|execute)(Query|Sql)|exec|run|all|get|each|prepare|raw|unsafe|any|one|many|none|oneOrNone|\$(query|execute)RawUnsafe)$
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: sql
  message: "SQL injection: {detail} is spliced into the query that `{code}` runs, so whoever controls it can read or change any data."
  example: db.query("SELECT * FROM users WHERE name = $1", [name])
---
id: js-sql-fragment-injection
rule: {kind: call_expression, has: {field: function, regex: '\.((where|orWhere|having|orderBy|join)Raw|where|andWhere|orWhere)$'}}
metadata:
  type: security
  severity: critical
  confidence: 0.9
  check: sql_fragment
  message: "SQL injection: {detail} is spliced into raw SQL in `{code}`, so whoever controls it can rewrite the query."
  example: query.whereRaw("name = ?", [name])
---
id: js-command-injection
rule:
  kind: call_expression
  has: {field: function, regex: '^[\w$]+$|\.exec(Sync)?$'}
  # Negated twice, so that ast-grep does not print the whole file with each match.
  not: {not: {inside: {kind: program, regex: child_process|shelljs, stopBy: end}}}
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: node_command
  message: "Command injection: {detail} reaches the shell in `{code}`, so whoever controls it can run any command."
  example: execFile("git", ["log", "--", path], callback) // no shell
---
id: js-shell-spawn
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: '(^|\.)(spawn|execFile|execa)(Sync)?$'}
    - has: {field: arguments, pattern: $INPUT}
metadata:
  type: security
  severity: critical
  confidence: 0.9
  check: spawned
  message: "Command injection: {detail} reaches the shell in `{code}`, so whoever controls it can run any command."
  example: spawn("git", ["log", "--", path]) // no shell
---
id: js-code-injection
rule:
  any:
    - {kind: call_expression, has: {field: function, regex: '^(eval|vm\.runIn(New|This)?Context)$'}}
    - kind: new_expression
      regex: ^new Function\(
      has: {field: arguments, has: {nthChild: {position: 1, reverse: true}, pattern: $INPUT}}
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: code
  aliases: [no-eval, no-new-func]
  message: "Code injection: `{code}` runs {detail} as JavaScript, so whoever controls it can run any code."
  example: const value = JSON.parse(text)
---
id: js-unsafe-deserialisation
rule:
  kind: call_expression
  has: {field: function, regex: (^|\.)(unserialize|deepDeserialize)$}
  inside: {kind: program, regex: node-serialize|funcster, stopBy: end}
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: serialised
  message: "Unsafe deserialisation: `{code}` runs any function that {detail} holds."
  example: const value = JSON.parse(text)
---
id: js-html-injection
rule:
  any:
    - kind: assignment_expression
      all: [has: {field: left, regex: \.(inner|outer)HTML$}, has: {field: right, pattern: $INPUT}]
    - kind: augmented_assignment_expression
      all: [has: {field: left, regex: \.innerHTML$}, has: {field: right, pattern: $INPUT}]
    - kind: call_expression
      regex: ^document\.write\(|^[\w.]+\.insertAdjacentHTML\(|^res(ponse)?\.(status\(\d+\)\.)?(send|write|end)\(\s*.\s*<
      has: {field: arguments, has: {nthChild: {position: 1, reverse: true}, pattern: $INPUT}}
metadata:
  type: security
  confidence: 0.85
  check: markup
  message: "Cross-site scripting: {detail} goes into HTML unescaped in `{code}`, so a script in it runs in the browser."
  example: element.textContent = name // or escape the value
---
id: js-path-traversal
rule:
  kind: call_expression
  has: {field: function, regex: '(^|\.)((read|write|append)File(Sync)?|create(Read|Write)Stream|unlink(Sync)?|sendFile)$'}
  not: {regex: '\broot\b\s*[:,}]'}
metadata:
  type: security
  confidence: 0.8
  check: request
  message: "Path traversal: {detail} chooses the file in `{code}`, so `../` reaches any file that the server can."
  example: path.join(folder, path.basename(name))
---
id: js-request-forgery
rule: {kind: call_expression, has: {field: function, regex: '^(fetch|got|axios(\.(get|post))?|https?\.get)$'}}
metadata:
  type: security
  confidence: 0.75
  check: request_first
  message: "Server-side request forgery: {detail} chooses the host in `{code}`, so a client can reach internal services."
  example: if (!ALLOWED_HOSTS.has(new URL(url).hostname)) throw new Error("host not allowed")
---
id: js-open-redirect
rule: {kind: call_expression, has: {field: function, regex: ^(res|response|reply|ctx|c)\.redirect$}}
metadata:
  type: security
  severity: minor
  confidence: 0.7
  check: request_first
  message: "Open redirect: {detail} chooses the target of `{code}`, so a link to this site can send users anywhere."
  example: if (ALLOWED_TARGETS.has(target)) res.redirect(target)
---
id: js-tls-unverified
rule:
  any:
    - {kind: pair, regex: '^rejectUnauthorized:\s*false$'}
    - {kind: assignment_expression, regex: '^process\.env\.NODE_TLS_REJECT_UNAUTHORIZED\s*=\s*.?0.?$'}
metadata:
  type: security
  confidence: 0.8
  check: unconditional
  message: "`{code}` turns certificate checks off, so anyone on the network can read and change the traffic."
  example: "new https.Agent({ ca: internalCertificate })"
---
id: js-weak-random
rule: {kind: call_expression, regex: ^Math\.random\(\)$}
metadata:
  type: security
  confidence: 0.8
  check: about_secrets
  message: "`{code}` is predictable, and here it makes a secret, which can then be guessed."
  example: crypto.randomBytes(32).toString("hex")
---
id: js-weak-password-hash
rule: {kind: call_expression, regex: '^(crypto\.)?createHash\(.(md5|sha1).\)$'}
metadata:
  type: security
  confidence: 0.8
  check: about_passwords
  message: "`{code}` hashes a password with a fast, broken hash, so leaked hashes are easy to crack."
  example: crypto.scrypt(password, salt, 64, callback)
---
id: js-blocking-in-async
utils:
  function: {any: [kind: function_declaration, kind: function_expression, kind: arrow_function, kind: method_definition]}
rule:
  kind: call_expression
  has: {field: function, regex: '(^|\.)((read|write|append|copy)File|readdir|exec|execFile|spawn|pbkdf2|scrypt|hash|compare|gzip|gunzip)Sync$'}
  inside: {matches: function, regex: '^((public|private|protected|static|override)\s+)*async\b', stopBy: {matches: function}}
metadata:
  type: performance
  confidence: 0.75
  check: serves_others
  message: "`{code}` in an async function blocks the event loop, so every other request waits for it."
  example: const text = await fs.promises.readFile(path, "utf8")
---
id: js-async-foreach
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: \.forEach$}
    - has: {field: arguments, regex: '(?s)^\(\s*async\b.*\bawait\b'}
metadata:
  type: concurrency
  confidence: 0.78
  tests: same
  message: "`{code}` does not wait for its async callback, so the code after it runs too early and rejections go unhandled."
  example: "for (const item of items) {\n  await save(item)\n}"
---
id: js-async-predicate
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: \.(filter|some|every|find|findIndex)$}
    - has: {field: arguments, regex: '^\(\s*async\b'}
  not: {inside: {kind: await_expression}}
metadata:
  confidence: 0.85
  message: "The async callback of `{code}` returns a promise, which is always truthy, so every item passes the test."
  example: "const keep = await Promise.all(items.map(isValid))\nconst valid = items.filter((_, index) => keep[index])"
---
id: js-promise-as-condition
rule:
  kind: call_expression
  has: {field: function, regex: '^(this\.)?\w+$'}
  inside:
    any:
      - {kind: parenthesized_expression, inside: {kind: if_statement, field: condition}}
      - {kind: unary_expression, regex: ^!}
metadata:
  confidence: 0.9
  check: async_function
  message: "`{code}` returns a promise, which is always truthy; without `await` this test ignores the answer."
  example: if (await isAllowed(user)) {
---
id: js-await-array
rule:
  kind: await_expression
  has:
    kind: call_expression
    all: [has: {field: function, regex: \.map$, not: {regex: '(?i)promise|bluebird'}}, has: {field: arguments, regex: '^\(\s*async\b'}]
    pattern: $CALL
fix: await Promise.all($CALL)
metadata:
  type: concurrency
  confidence: 0.85
  tests: same
  message: "`{code}` awaits an array, not the promises in it, so the work is still running afterwards."
---
id: js-assignment-as-condition
rule:
  kind: assignment_expression
  all:
    - has: {field: left, pattern: $LEFT}
    - has: {field: right, pattern: $RIGHT, not: {any: [kind: call_expression, kind: subscript_expression, kind: await_expression]}}
  inside: {kind: parenthesized_expression, inside: {kind: if_statement, field: condition}}
fix: $LEFT === $RIGHT
metadata:
  confidence: 0.88
  aliases: [no-cond-assign]
  message: "`if ({code})` assigns instead of comparing, so it overwrites `$LEFT` and tests the new value."
---
id: js-nan-comparison
rule: {kind: binary_expression, regex: '^[^&|]*[=!]==?\s*(Number\.)?NaN$', has: {field: right, regex: '^(Number\.)?NaN$'}}
metadata:
  confidence: 0.95
  aliases: [use-isnan]
  message: "Nothing equals NaN, so `{code}` always has the same result."
  example: Number.isNaN(value)
---
id: js-fresh-object-comparison
rule:
  kind: binary_expression
  all: [has: {field: operator, regex: '^[=!]==$'}, has: {field: right, any: [kind: array, kind: object]}]
metadata:
  confidence: 0.92
  message: "`{code}` compares with a new object, which nothing is identical to, so the result never changes."
  example: items.length === 0
---
id: js-invalid-typeof
rule:
  kind: binary_expression
  all:
    - has: {field: left, kind: unary_expression, regex: ^typeof\b}
    - has: {field: operator, regex: '^[=!]==?$'}
    - has:
        field: right
        any: [kind: string, kind: undefined, kind: "null"]
        not: {regex: ^.(undefined|object|boolean|number|string|function|symbol|bigint|unknown).$}
metadata:
  confidence: 0.92
  aliases: [valid-typeof]
  message: "`typeof` never gives this value, so `{code}` always has the same result."
  example: typeof value === "undefined" // for arrays, Array.isArray(value)
---
id: js-negated-operand
rule:
  kind: binary_expression
  all:
    - has: {field: left, kind: unary_expression, regex: ^!, has: {field: argument, pattern: $LEFT}}
    - has: {field: operator, regex: ^(in|instanceof)$}
metadata:
  confidence: 0.92
  aliases: [no-unsafe-negation]
  message: "In `{code}` the `!` applies to `$LEFT` alone, so the test is made on a boolean."
  example: "!(key in object)"
---
id: js-identical-operands
rule:
  kind: binary_expression
  all:
    - has: {field: operator, regex: '^(&&|\|\||<|>|<=|>=|-|===?)$'}
    - has: {field: left, pattern: $SIDE, regex: '^[^(]*[.\s][^(]*$', not: {kind: number}}
    - has: {field: right, pattern: $SIDE}
metadata:
  confidence: 0.8
  tests: doubt
  aliases: [no-self-compare]
  message: "Both sides of `{code}` are the same, so one of them is not the value that was meant."
---
id: js-constant-alternative
rule:
  kind: binary_expression
  all:
    - has: {field: operator, regex: ^\|\|$}
    - has: {field: left, kind: binary_expression, has: {field: operator, regex: '^===?$'}}
    - has: {field: right, any: [kind: string, kind: number]}
  inside: {kind: parenthesized_expression, inside: {kind: if_statement, field: condition}}
metadata:
  confidence: 0.9
  message: "In `{code}` the second alternative is a bare constant, so it is not compared with anything."
  example: role === "admin" || role === "owner"
---
id: js-index-past-end
rule:
  kind: for_statement
  all:
    - has: {field: initializer, regex: '=\s*0;?$'}
    - has: {field: condition, regex: '<=\s*[\w.]+\.length;?$', any: [pattern: $I <= $LIST.length, has: {pattern: $I <= $LIST.length}]}
    - has: {field: body, has: {stopBy: end, pattern: "$LIST[$I]"}}
    - not: {has: {field: body, regex: \.length\b|undefined}}
metadata:
  confidence: 0.85
  message: "The loop runs while `$I <= $LIST.length`, so its last turn reads `$LIST[$I]` past the end and gets undefined."
  example: for (let i = 0; i < items.length; i++) {
---
id: js-indexof-as-condition
rule:
  kind: call_expression
  has: {field: function, regex: \.(indexOf|findIndex)$}
  inside: {kind: parenthesized_expression, inside: {kind: if_statement, field: condition}}
metadata:
  confidence: 0.8
  message: "`{code}` is -1, which is truthy, when nothing is found, and 0, which is falsy, for the first item."
  example: if (items.includes(item)) {
---
id: js-map-parse-int
rule: {pattern: $LIST.map(parseInt)}
fix: $LIST.map((text) => parseInt(text, 10))
metadata:
  confidence: 0.95
  message: "`{code}` passes each index as the radix, so most items come out wrong or NaN."
---
id: js-boolean-comparator
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: \.(sort|toSorted)$}
    - has:
        field: arguments
        has: {kind: arrow_function, has: {field: body, kind: binary_expression, has: {field: operator, regex: '^[<>]=?$'}}}
metadata:
  confidence: 0.88
  message: "The comparator in `{code}` returns a boolean and never a negative number, so the result is not sorted."
  example: items.sort((a, b) => a - b)
---
id: js-shared-fill
rule:
  kind: call_expression
  regex: '^(new )?Array\(.*\)\.fill\((\[\]|\{\}|(new )?Array\(.*)\)$'
  not: {inside: {kind: member_expression}}
metadata:
  confidence: 0.78
  tests: doubt
  message: "`{code}` puts the same object in every slot, so a change to one shows in all."
  example: "Array.from({ length: size }, () => [])"
---
id: js-discarded-result
rule:
  kind: call_expression
  has: {field: function, regex: '^[\w.]+\.(trim|toLowerCase|toUpperCase|concat|replaceAll|toSorted|padStart|padEnd)$'}
  inside: {kind: expression_statement}
  not: {regex: =>|function}
metadata:
  confidence: 0.78
  tests: doubt
  message: "`{code}` returns a new value and changes nothing, and the result is thrown away."
  example: name = name.trim()
---
id: js-error-not-thrown
rule:
  kind: new_expression
  has: {field: constructor, regex: (Error|Exception)$}
  inside: {kind: expression_statement}
  pattern: $ERROR
fix: throw $ERROR
metadata:
  confidence: 0.9
  tests: doubt
  message: "`{code}` creates the error but does not throw it, so the code carries on."
---
id: js-return-in-finally
rule:
  kind: return_statement
  inside: {kind: statement_block, inside: {kind: finally_clause}}
metadata:
  confidence: 0.8
  aliases: [no-unsafe-finally]
  message: "`{code}` in a `finally` block discards any exception, and any value that the `try` returned."
---
id: js-unreachable-code
rule:
  any: [kind: expression_statement, kind: return_statement, kind: if_statement]
  follows: {any: [kind: return_statement, kind: throw_statement, kind: break_statement, kind: continue_statement]}
  inside: {kind: statement_block}
metadata:
  confidence: 0.8
  tests: doubt
  aliases: [no-unreachable]
  message: "`{code}` follows a statement that leaves the block, so it never runs."
---
id: js-duplicate-key
rule: {kind: object, has: {kind: pair, nthChild: 2}}
metadata:
  confidence: 0.8
  check: duplicate_label
  aliases: [no-dupe-keys]
  message: "The key `{code}` is in this object twice, so the earlier value is silently lost."
---
id: js-duplicate-case
rule: {kind: switch_body}
metadata:
  confidence: 0.88
  check: duplicate_label
  aliases: [no-duplicate-case]
  message: "An earlier case has the value `{code}` too, so this one is never chosen."
---
id: js-duplicate-condition
rule:
  kind: if_statement
  has: {field: condition, pattern: $TEST}
  inside: {kind: else_clause, inside: {kind: if_statement, has: {field: condition, pattern: $TEST}}}
metadata:
  confidence: 0.88
  aliases: [no-dupe-else-if]
  message: "`else if $TEST` repeats the condition before it, so this branch never runs."
---
id: js-listener-never-removed
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: (^|\.)removeEventListener$}
    - has:
        field: arguments
        has: {nthChild: 2, any: [kind: arrow_function, kind: function_expression, regex: '\.bind\(this\)$']}
metadata:
  type: performance
  confidence: 0.88
  message: "`{code}` passes a new function, which matches no listener, so the old one stays attached."
  example: target.removeEventListener("resize", this.onResize) // the function that was added
---
id: js-async-effect
rule: {kind: call_expression, regex: '^(React\.)?use(Layout)?Effect\(\s*async\b'}
metadata:
  severity: minor
  confidence: 0.75
  message: "The async callback of `{code}` returns a promise, which React then calls as the clean-up function."
  example: "useEffect(() => {\n  load()\n}, [])"
---
id: js-debugger
rule: {kind: debugger_statement}
metadata:
  severity: minor
  confidence: 0.8
  aliases: [no-debugger]
  message: "A `debugger` statement left in the code stops the program whenever developer tools are open."
---
id: js-focused-test
rule: {kind: call_expression, has: {field: function, regex: ^(it|test|describe)\.only$, pattern: $CALLEE}}
metadata:
  confidence: 0.8
  message: "`$CALLEE` makes the runner skip every other test, so the suite passes without running them."
  example: it("saves the order", () => {
