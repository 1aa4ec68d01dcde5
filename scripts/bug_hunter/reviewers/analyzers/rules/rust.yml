# `metadata` has the keys of `Rule` in hits.py. A check looks at $INPUT, or else at the first
# argument of the call. The language is added when the file is loaded.
id: rust-sql-injection
rule:
  kind: call_expression
  has:
    field: function
    regex: (^|\.|::)(query(_as|_scalar|_one|_opt|_row|_map|_drop)?|execute(_batch)?|batch_execute|simple_query|prepare|sql_query|raw_sql)(::<.*>)?$
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: sql
  message: "SQL injection: {detail} is spliced into the query that `{code}` runs, so whoever controls it can read or change any data."
  example: sqlx::query("SELECT * FROM users WHERE name = $1").bind(name)
---
id: rust-command-injection
rule:
  kind: call_expression
  has: {field: function, regex: '\.args?$'}
  not: {inside: {kind: field_expression, regex: '\.args?$'}}
  pattern: $INPUT
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: shell_script
  message: "Command injection: {detail} reaches the shell in `{code}`, so whoever controls it can run any command."
  example: Command::new("git").args(["log", "--", path]) // no shell
---
id: rust-unsafe-deserialisation
rule: {kind: call_expression, has: {field: function, regex: '^(rkyv::)?(archived_root|access_unchecked|from_bytes_unchecked)(::<.*>)?$'}}
metadata:
  type: security
  confidence: 0.75
  check: serialised
  message: "Unsafe deserialisation: `{code}` takes {detail} on trust, so crafted bytes corrupt memory."
  example: rkyv::access::<ArchivedOrder, Error>(bytes)?
---
id: rust-tls-unverified
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: \.danger_accept_invalid_(certs|hostnames)$, has: {field: field, pattern: $METHOD}}
    - has: {field: arguments, regex: ^\(true\)$}
metadata:
  type: security
  confidence: 0.8
  check: unconditional
  message: "`$METHOD(true)` turns certificate checks off, so anyone on the network can read and change the traffic."
  example: Client::builder().add_root_certificate(certificate)
---
id: rust-blocking-in-async
utils:
  boundary: {any: [kind: function_item, kind: closure_expression, kind: async_block]}
rule:
  kind: call_expression
  any:
    - has: {field: function, regex: '^((std::)?thread::sleep|reqwest::blocking::\w+|std::net::TcpStream::connect)$|(\.|::)block_on$|\.blocking_(recv|send|lock|read|write)$'}
    - has: {field: function, regex: ^sleep$}
      inside: {kind: source_file, regex: 'use std::thread::(sleep|\{[^}]*\bsleep)', stopBy: end}
    - has: {field: function, regex: ^TcpStream::connect$}
      inside: {kind: source_file, regex: 'use std::net::(TcpStream|\{[^}]*\bTcpStream)', stopBy: end}
    - has: {field: function, regex: '(?s)^std::process::Command::new.*\.(output|status)$'}
    - has: {field: function, regex: '(?s)^Command::new.*\.(output|status)$'}
      inside: {kind: source_file, regex: 'use std::process::(Command|\{[^}]*\bCommand)', stopBy: end}
  not: {inside: {kind: await_expression}}
  inside:
    any: [kind: async_block, {kind: function_item, has: {kind: function_modifiers, regex: async}}]
    stopBy: {matches: boundary}
metadata:
  type: performance
  confidence: 0.88
  message: "`{code}` in async code blocks the executor's thread, so every task on it stalls."
  example: tokio::time::sleep(duration).await // or tokio::task::spawn_blocking
---
id: rust-blocking-file-in-async
utils:
  boundary: {any: [kind: function_item, kind: closure_expression, kind: async_block]}
rule:
  kind: call_expression
  has: {field: function, regex: '^(std::)?fs::(read|read_to_string|write|copy|remove_dir_all)$'}
  any:
    - regex: "^std::"
    - inside: {kind: source_file, regex: 'use std::fs;', stopBy: end}
  not: {inside: {kind: await_expression}}
  inside:
    any: [kind: async_block, {kind: function_item, has: {kind: function_modifiers, regex: async}}]
    stopBy: {matches: boundary}
metadata:
  type: performance
  severity: minor
  confidence: 0.68
  check: serves_others
  message: "`{code}` in async code does blocking I/O on the executor's thread, so other tasks wait for it."
  example: tokio::fs::read_to_string(path).await?
---
id: rust-guard-across-await
rule:
  kind: let_declaration
  regex: '\.(lock|read|write)\(\)\s*\.(unwrap\(\)|expect\([^()]*\));$'
  has: {field: pattern, kind: identifier, pattern: $GUARD}
  precedes:
    has: {kind: await_expression, stopBy: {any: [kind: async_block, kind: closure_expression]}}
    not: {regex: \bdrop\(}
    stopBy: {regex: \bdrop\(}
metadata:
  type: concurrency
  confidence: 0.82
  aliases: [await_holding_lock]
  message: "The guard `$GUARD` of a blocking lock is still held at a later `.await`, so another task that wants the lock can deadlock the thread."
  example: "let value = {\n    let guard = state.lock().unwrap();\n    guard.clone()\n};\nsend(value).await;"
---
id: rust-guard-dropped-at-once
rule:
  kind: let_declaration
  regex: '^let _ = [\w.]+\.lock\(\)(\.unwrap\(\)|\.await)?;$'
  has: {field: value, pattern: $LOCK}
fix: let _guard = $LOCK;
metadata:
  type: concurrency
  confidence: 0.85
  message: "`{code}` drops the guard at once, so the code after it runs without the lock."
---
id: rust-double-lock
rule:
  kind: let_declaration
  has: {field: value, regex: '^[\w.]+\.lock\(\)(\.unwrap\(\)|\.await)$', pattern: $LOCK}
  follows:
    kind: let_declaration
    has: {field: value, pattern: $LOCK}
    stopBy: {regex: \bdrop\(}
metadata:
  type: concurrency
  confidence: 0.85
  message: "`$LOCK` is taken again while the first guard is alive, so the thread deadlocks on itself."
  example: drop(first_guard);
---
id: rust-missing-await
rule:
  kind: call_expression
  inside: {kind: expression_statement}
  any:
    - has: {field: function, regex: ^tokio::(time::sleep|fs::\w+)$}
    - has: {field: function, kind: identifier, pattern: $NAME}
      inside:
        kind: source_file
        regex: async fn
        stopBy: end
        has: {kind: function_item, all: [has: {kind: function_modifiers, regex: async}, has: {field: name, pattern: $NAME}]}
  pattern: $CALL
fix: $CALL.await
metadata:
  type: concurrency
  confidence: 0.88
  tests: same
  message: "`{code}` only creates a future. Nothing awaits it, so it never runs."
---
id: rust-dangling-c-string
rule:
  kind: call_expression
  regex: '^CString::new\(.*\)\s*(\.unwrap\(\)|\.expect\(.*\)|\?)\s*\.as_ptr\(\)$'
  inside: {kind: let_declaration}
metadata:
  severity: critical
  confidence: 0.92
  message: "`{code}` points into a temporary that is freed at the end of the statement, so every use of it is a use after free."
  example: "let name = CString::new(text)?;\nlet pointer = name.as_ptr();"
---
id: rust-uninitialised-value
rule: {kind: call_expression, regex: '^((std|core)::)?(mem::)?(MaybeUninit::(<.*>::)?uninit\(\)\.assume_init|mem::uninitialized(::<.*>)?)\(\)$', not: {inside: {kind: let_declaration, regex: ':\s*\[(\w+::)*MaybeUninit', stopBy: {kind: let_declaration}}}}
metadata:
  confidence: 0.75
  message: "`{code}` makes a value out of uninitialised memory, which is undefined behaviour."
  example: let mut buffer = [0u8; 1024];
---
id: rust-index-past-end
rule:
  kind: for_expression
  all:
    - has: {field: pattern, pattern: $I}
    - has: {field: value, pattern: 0..=$LIST.len()}
    - has: {field: body, not: {regex: \.len\(\)}, has: {stopBy: end, pattern: "$LIST[$I]"}}
metadata:
  confidence: 0.9
  message: "The range includes `$LIST.len()`, so the last turn panics on `$LIST[$I]`: index out of bounds."
  example: for item in &items {
---
id: rust-nan-comparison
rule:
  kind: binary_expression
  all: [has: {field: operator, regex: "^[=!]=$"}, has: {field: right, regex: '^(std::)?f(32|64)::NAN$'}]
metadata:
  confidence: 0.95
  message: "Nothing equals NaN, so `{code}` always has the same result."
  example: value.is_nan()
---
id: rust-identical-operands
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
id: rust-lazy-iterator-unused
rule:
  kind: call_expression
  has: {field: function, regex: '(?s)\.(iter|iter_mut|into_iter)\(\).*\.(map|filter)$'}
  inside: {kind: expression_statement}
  not: {regex: '\.(next|find|last|max|min|position|find_map)\w*\('}
metadata:
  confidence: 0.85
  message: "`{code}` builds a lazy iterator that nothing consumes, so its closure never runs."
  example: "for item in &items {\n    save(item);\n}"
---
id: rust-partial-write
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: '(?i)(file|stream|socket|writer|stdout\(\))\.write$'}
    - has: {field: arguments, regex: 'as_bytes\(\)\)$|^\((b"|&)', not: {has: {nthChild: 2}}}
  inside: {kind: try_expression, inside: {kind: expression_statement}}
metadata:
  confidence: 0.75
  tests: doubt
  message: "`{code}` may write only part of the data, and the count is ignored, so the rest is silently lost."
  example: file.write_all(data)?;
---
id: rust-decimal-mode
rule: {kind: call_expression, all: [has: {field: function, regex: (\.|::)(from_mode|set_mode|mode)$}, has: {field: arguments, regex: '^\(0?[4-7][0-7][0-7]\)$', pattern: $MODE}]}
metadata:
  confidence: 0.8
  message: "The file mode $MODE is decimal, so it sets quite other permissions than its digits suggest."
  example: Permissions::from_mode(0o644)
