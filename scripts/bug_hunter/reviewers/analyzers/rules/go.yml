# `metadata` has the keys of `Rule` in hits.py. A check looks at $INPUT, or else at the first
# argument of the call that is no context or destination. The language is added on loading.
id: go-sql-injection
rule:
  kind: call_expression
  has: {field: function, regex: '\.((Must|Named)?(Query(Row)?x?|Exec|Preparex?|Select|Get)(Context)?|Raw)$'}
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: sql
  message: "SQL injection: {detail} is spliced into the query that `{code}` runs, so whoever controls it can read or change any data."
  example: db.Query("SELECT * FROM users WHERE name = $1", name)
---
id: go-sql-fragment-injection
rule: {kind: call_expression, has: {field: function, regex: \.(Where|Having)$}}
metadata:
  type: security
  severity: critical
  confidence: 0.88
  check: sql_fragment
  message: "SQL injection: {detail} is spliced into the condition in `{code}`, so whoever controls it can rewrite the query."
  example: db.Where("name = ?", name)
---
id: go-command-injection
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: '^exec\.Command(Context)?$'}
    - has: {field: arguments, pattern: $INPUT}
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: shell_script
  message: "Command injection: {detail} reaches the shell in `{code}`, so whoever controls it can run any command."
  example: exec.Command("git", "log", "--", path) // no shell
---
id: go-path-traversal
rule:
  kind: call_expression
  any:
    - has: {field: function, regex: ^(os|ioutil)\.(Open|OpenFile|Create|ReadFile|WriteFile|Remove|RemoveAll)$}
    - regex: ^http\.ServeFile\(
      has: {field: arguments, has: {nthChild: 3, pattern: $INPUT, not: {regex: \.URL\.Path}}}
metadata:
  type: security
  confidence: 0.8
  check: request
  message: "Path traversal: {detail} chooses the file in `{code}`, so `../` reaches any file that the server can."
  example: os.OpenInRoot(folder, name)
---
id: go-request-forgery
rule: {kind: call_expression, has: {field: function, regex: ^http\.(Get|Post|Head)$}}
metadata:
  type: security
  confidence: 0.75
  check: request_first
  message: "Server-side request forgery: {detail} chooses the host in `{code}`, so a client can reach internal services."
  example: "if !allowedHosts[target.Hostname()] {\n\treturn errHostNotAllowed\n}"
---
id: go-html-injection
rule: {kind: call_expression, has: {field: function, regex: ^template\.(HTML|JS)$}}
metadata:
  type: security
  confidence: 0.85
  check: request
  message: "Cross-site scripting: `{code}` marks {detail} as safe, so a script in it runs in the browser."
  example: page.Execute(w, name) // a plain string is escaped
---
id: go-unsafe-deserialisation
rule: {kind: call_expression, has: {field: function, regex: ^gob\.NewDecoder$}}
metadata:
  type: security
  confidence: 0.68
  check: request
  message: "Unsafe deserialisation: `{code}` decodes {detail}, and gob is not hardened against crafted input, which can exhaust memory."
  example: json.NewDecoder(http.MaxBytesReader(w, r.Body, limit))
---
id: go-tls-unverified
rule:
  any: [kind: keyed_element, kind: assignment_statement]
  regex: '^([\w.]+\.)?InsecureSkipVerify\s*[:=]\s*true$'
  not: {inside: {kind: literal_value, regex: Verify(Connection|PeerCertificate)}}
metadata:
  type: security
  confidence: 0.8
  check: unconditional
  message: "`{code}` turns certificate checks off, so anyone on the network can read and change the traffic."
  example: "&tls.Config{RootCAs: pool}"
---
id: go-weak-random
rule: {kind: call_expression, has: {field: function, regex: '^rand\.(Intn|IntN|Int63n?|Int31n?|Uint64)$'}}
metadata:
  type: security
  confidence: 0.8
  check: about_secrets
  message: "`{code}` is from math/rand, and here it makes a secret, which can then be guessed."
  example: token := rand.Text() // crypto/rand
---
id: go-weak-password-hash
rule: {kind: call_expression, has: {field: function, regex: ^(md5|sha1)\.Sum$}}
metadata:
  type: security
  confidence: 0.8
  check: about_passwords
  message: "`{code}` hashes a password with a fast, broken hash, so leaked hashes are easy to crack."
  example: bcrypt.GenerateFromPassword(password, bcrypt.DefaultCost)
---
id: go-missing-import
rule:
  kind: selector_expression
  has:
    field: operand
    regex: ^(fmt|os|strings|strconv|errors|time|sync|filepath|json|http|io|bytes|context|exec|regexp|sort|slices|math)$
    pattern: $INPUT
  all: [has: {field: field, regex: "^[A-Z]"}]
metadata:
  confidence: 0.85
  check: missing_import
  message: "`{code}` is not imported or declared in this file, so the package does not compile."
---
id: go-defer-in-loop
rule:
  kind: defer_statement
  regex: ^defer [\w.]+\.(Close|R?Unlock)\(\)$
  inside: {kind: for_statement, stopBy: {kind: func_literal}}
  not: {precedes: {any: [kind: return_statement, kind: break_statement], stopBy: end}}
metadata:
  type: performance
  confidence: 0.72
  message: "`{code}` runs when the function returns, not at the end of each turn, so the loop holds every resource at once."
  example: "func() {\n\tdefer file.Close()\n\t// one turn of the loop\n}()"
---
id: go-defer-before-error-check
rule:
  kind: defer_statement
  regex: \.Body\.Close\(\)$
  follows: {regex: '^\w+, err :?= '}
  precedes: {kind: if_statement, regex: ^if err != nil}
metadata:
  confidence: 0.9
  message: "`{code}` comes before the error check. After a failed request the response is nil, and this panics."
  example: "if err != nil {\n\treturn err\n}\ndefer resp.Body.Close()"
---
id: go-deferred-lock
rule:
  kind: defer_statement
  regex: ^defer [\w.]+\.Lock\(\)$
  has: {has: {field: function, has: {field: operand, pattern: $MUTEX}}}
  follows: {regex: '^[\w.]+\.Lock\(\)$'}
fix: defer $MUTEX.Unlock()
metadata:
  type: concurrency
  confidence: 0.95
  tests: same
  message: "`{code}` locks a second time instead of unlocking, so the function deadlocks as it returns."
---
id: go-mismatched-unlock
rule:
  kind: defer_statement
  has: {has: {field: function, has: {field: operand, pattern: $MUTEX}}}
  follows: {has: {has: {field: function, has: {field: operand, pattern: $MUTEX}}}}
  any:
    - {regex: \.Unlock\(\)$, follows: {regex: '^[\w.]+\.RLock\(\)$'}}
    - {regex: \.RUnlock\(\)$, follows: {regex: '^[\w.]+\.Lock\(\)$'}}
metadata:
  type: concurrency
  confidence: 0.95
  tests: same
  message: "`{code}` releases the other kind of lock than the one just taken, which is a fatal error at run time."
  example: "mu.RLock()\ndefer mu.RUnlock()"
---
id: go-return-while-locked
rule: {kind: expression_statement, regex: '^[\w.]+\.R?Lock\(\)$'}
metadata:
  type: concurrency
  confidence: 0.8
  check: returns_while_locked
  message: "`{code}` leaves the function with `{detail}` still locked, so the next caller waits for ever."
  example: "mu.Lock()\ndefer mu.Unlock()"
---
id: go-lock-copied
rule:
  kind: parameter_declaration
  has: {field: type, regex: ^sync\.(Mutex|RWMutex|WaitGroup)$, pattern: $TYPE}
  all: [has: {field: name, pattern: $NAME}]
metadata:
  type: concurrency
  confidence: 0.92
  tests: same
  message: "`$NAME` is a copy of the caller's `$TYPE`, so what is done to it synchronises nothing."
  example: func work(wg *sync.WaitGroup) {
---
id: go-add-inside-goroutine
rule:
  kind: expression_statement
  regex: (?i)^[\w.]*(wg|waitgroup)\.Add\(\d+\)$
  nthChild: 1
  inside: {kind: statement_list, inside: {kind: block, inside: {kind: func_literal, inside: {inside: {kind: go_statement}}}}}
metadata:
  type: concurrency
  confidence: 0.88
  tests: same
  message: "`{code}` is inside the goroutine, so `Wait` can return before the work has started."
  example: "wg.Add(1)\ngo func() {\n\tdefer wg.Done()\n}()"
---
id: go-unbuffered-signal-channel
rule: {kind: call_expression, regex: ^make\(chan os\.Signal\)$, inside: {kind: source_file, regex: signal\.Notify\(, stopBy: end}}
fix: make(chan os.Signal, 1)
metadata:
  type: concurrency
  severity: minor
  confidence: 0.8
  message: "`{code}` has no buffer, so a signal that arrives while nobody is receiving is dropped."
---
id: go-lost-cancel
rule: {kind: short_var_declaration, regex: '^\w+, _ := context\.With(Cancel|Timeout|Deadline)\('}
metadata:
  type: performance
  severity: minor
  confidence: 0.75
  message: "`{code}` drops the cancel function, so the context and its timer stay alive after the work is done."
  example: "ctx, cancel := context.WithTimeout(ctx, timeout)\ndefer cancel()"
---
id: go-nil-map-write
rule:
  kind: assignment_statement
  has: {field: left, has: {kind: index_expression, has: {field: operand, kind: identifier, pattern: $INPUT}}}
metadata:
  confidence: 0.9
  check: nil_map
  message: "`$INPUT` is declared but never made, so `{code}` panics: assignment to entry in nil map."
  example: counts := make(map[string]int)
---
id: go-ignored-error
rule:
  kind: short_var_declaration
  regex: '^\w+, _ := (http\.(Get|Post)|\w*[cC]lient\.Do|os\.(Open|Create)|sql\.Open|\w*(db|DB)\.(Query|Begin))\('
metadata:
  confidence: 0.75
  tests: skip
  message: "`{code}` drops the error, so after a failure the code goes on with a nil value."
  example: "resp, err := http.Get(url)\nif err != nil {\n\treturn err\n}"
---
id: go-inverted-error-check
rule: {kind: if_statement, regex: '^if err == nil \{\s*return ([^\n]*, )?(fmt\.Errorf\([^\n]*%w[^\n]*, err\)|nil, err)\s*\}$'}
metadata:
  confidence: 0.85
  message: "This returns `err` as a failure exactly when it is nil, so success fails and errors go unnoticed."
  example: if err != nil {
---
id: go-missing-return-after-error
rule:
  kind: expression_statement
  regex: ^http\.Error\(
  nthChild: {position: 1, reverse: true}
  inside:
    kind: statement_list
    inside:
      kind: block
      inside:
        kind: if_statement
        not: {has: {field: alternative, regex: .}}
        precedes: {any: [kind: expression_statement, kind: short_var_declaration, kind: if_statement], stopBy: {kind: return_statement}}
metadata:
  confidence: 0.85
  message: "No `return` follows `{code}`, so the handler goes on as if the request were good."
  example: "http.Error(w, \"forbidden\", http.StatusForbidden)\nreturn"
---
id: go-index-past-end
rule:
  kind: for_statement
  all:
    - has:
        kind: for_clause
        regex: '^\w+ := 0; \w+ <= len\([\w.]+\);'
        has: {field: condition, all: [has: {field: left, pattern: $I}, has: {field: right, has: {field: arguments, has: {pattern: $LIST}}}]}
    - has:
        field: body
        not: {regex: \blen\(}
        has: {stopBy: end, kind: index_expression, all: [has: {field: operand, pattern: $LIST}, has: {field: index, pattern: $I}]}
metadata:
  confidence: 0.9
  message: "The loop runs while `$I <= len($LIST)`, so its last turn panics on `$LIST[$I]`: index out of range."
  example: for i := range items {
---
id: go-identical-operands
rule:
  kind: binary_expression
  all:
    - has: {field: operator, regex: ^(&&|\|\||<|>|<=|>=|-|==)$}
    - has: {field: left, pattern: $SIDE, regex: '^[a-zA-Z][^(]*$'}
    - has: {field: right, pattern: $SIDE}
metadata:
  confidence: 0.8
  tests: doubt
  message: "Both sides of `{code}` are the same, so one of them is not the value that was meant."
---
id: go-discarded-result
rule:
  kind: call_expression
  inside: {kind: expression_statement}
  has: {field: function, regex: '^(strings\.(Trim\w*|To(Lower|Upper)|Replace(All)?)|fmt\.(Errorf|Sprintf)|errors\.New)$'}
metadata:
  confidence: 0.88
  tests: doubt
  message: "`{code}` only returns a value, and the value is thrown away."
  example: name = strings.TrimSpace(name)
---
id: go-break-leaves-only-select
rule:
  kind: break_statement
  regex: ^break$
  inside:
    kind: statement_list
    inside:
      kind: communication_case
      regex: ^case <-[\w.]*(Done\(\)|done|quit|stop)
      inside: {inside: {kind: statement_list, not: {has: {nthChild: 2}}, inside: {inside: {kind: for_statement}}}}
metadata:
  type: concurrency
  confidence: 0.88
  message: "This `break` leaves the `select`, not the loop, so the loop goes on after it was told to stop."
  example: "case <-ctx.Done():\n\treturn"
---
id: go-sleep-nanoseconds
rule: {kind: call_expression, regex: '^time\.Sleep\([1-9]\d{0,3}\)$'}
metadata:
  confidence: 0.78
  tests: doubt
  message: "`{code}` sleeps for nanoseconds, which is no pause at all."
  example: time.Sleep(5 * time.Second)
---
id: go-swapped-date-layout
rule: {kind: interpreted_string_literal, regex: '^"(2006-02-01|YYYY-MM-DD|yyyy-MM-dd)', inside: {inside: {kind: call_expression, has: {field: function, regex: \.Format$|^time\.Parse$}}}}
metadata:
  confidence: 0.88
  message: "{code} is not Go's layout for year, month and day, so dates come out wrong."
  example: when.Format("2006-01-02")
