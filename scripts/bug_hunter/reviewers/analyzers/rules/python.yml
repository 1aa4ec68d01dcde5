# What ruff has no sharp rule for. `metadata` has the keys of `Rule` in hits.py. A check looks at
# $INPUT, or else at the first argument of the call. The language is added when the file is loaded.
id: py-sql-injection
rule:
  kind: call
  has:
    field: function
    regex: (^|\.)_?(execute(many|script)?|(run|exec|execute)_(sql|query)|exec_driver_sql|raw|RawSQL|read_sql(_query)?|query|sql|fetch(row|val|_all|_one)?)$
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: sql
  aliases: [S608, S611]
  message: "SQL injection: {detail} is spliced into the query that `{code}` runs, so whoever controls it can read or change any data."
  example: cursor.execute("SELECT * FROM users WHERE name = ?", (name,))
---
id: py-sql-fragment-injection
rule:
  kind: call
  all:
    - has: {field: function, regex: \.extra$}
    - has: {field: arguments, has: {kind: keyword_argument, regex: ^where=, pattern: $INPUT}}
metadata:
  type: security
  severity: critical
  confidence: 0.9
  check: sql_fragment
  aliases: [S610]
  message: "SQL injection: {detail} is spliced into raw SQL in `{code}`, so whoever controls it can rewrite the query."
  example: users.extra(where=["name = %s"], params=[name])
---
id: py-command-injection
rule:
  kind: call
  has: {field: function, regex: '(^|\.)create_subprocess_shell$|\.exec_command$'}
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: command
  aliases: [S601]
  message: "Command injection: {detail} reaches the shell in `{code}`, so whoever controls it can run any command."
  example: subprocess.run(["ls", "--", folder], check=True)  # no shell
---
id: py-shell-script
rule:
  kind: call
  all:
    - has: {field: function, regex: '^(\w+\.)?(run|call|check_call|check_output|Popen|create_subprocess_exec)$'}
    - has: {field: arguments, pattern: $INPUT, not: {regex: shell=True}}
metadata:
  type: security
  severity: critical
  confidence: 0.92
  check: shell_script
  aliases: [S603]
  message: "Command injection: {detail} reaches the shell in `{code}`, so whoever controls it can run any command."
  example: subprocess.run(["ls", "--", folder], check=True)  # no shell
---
id: py-unsafe-deserialisation
rule:
  kind: call
  any:
    - has: {field: function, regex: '^(yaml\.unsafe_load(_all)?|(cloudpickle|cPickle)\.loads?)$'}
    - regex: (?s)^(torch\.load\(.*weights_only=False|(np|numpy)\.load\(.*allow_pickle=True)
metadata:
  type: security
  severity: critical
  confidence: 0.9
  check: serialised
  message: "Unsafe deserialisation: `{code}` runs any code that {detail} asks for."
  example: value = json.loads(data)  # or yaml.safe_load
---
id: py-unsafe-model-load
rule: {kind: call, has: {field: function, regex: ^(joblib\.load|(pd|pandas)\.read_pickle)$}}
metadata:
  type: security
  severity: critical
  confidence: 0.9
  check: request
  message: "Unsafe deserialisation: `{code}` unpickles {detail}, which can run any code."
  example: table = pandas.read_parquet(upload)  # a format that holds only data
---
id: py-template-injection
rule: {kind: call, has: {field: function, regex: (^|\.)(render_template_string|from_string)$|^jinja2\.Template$}}
metadata:
  type: security
  severity: critical
  confidence: 0.9
  check: request
  message: "Template injection: `{code}` compiles {detail} as a template, so a client can run code on the server."
  example: render_template_string("Hello {{ name }}", name=name)
---
id: py-path-traversal
rule: {kind: call, has: {field: function, regex: '^(open|(flask\.)?send_file|FileResponse|os\.(remove|unlink)|shutil\.rmtree)$'}}
metadata:
  type: security
  confidence: 0.8
  check: request
  message: "Path traversal: {detail} chooses the file in `{code}`, so `../` reaches any file that the server can."
  example: send_from_directory(folder, name)
---
id: py-request-forgery
rule: {kind: call, has: {field: function, regex: ^(requests|httpx)\.(get|post|put|delete|head)$|(^|\.)urlopen$}}
metadata:
  type: security
  confidence: 0.75
  check: request_first
  aliases: [S310]
  message: "Server-side request forgery: {detail} chooses the host in `{code}`, so a client can reach internal services."
  example: "if urlsplit(url).hostname not in ALLOWED_HOSTS:\n    raise PermissionError(url)"
---
id: py-nested-event-loop
rule:
  kind: call
  has: {field: function, regex: ^asyncio\.run$}
  inside: {kind: function_definition, regex: ^async, stopBy: {any: [{kind: function_definition}, {kind: lambda}]}}
metadata:
  type: concurrency
  confidence: 0.9
  message: "`{code}` raises RuntimeError in an async function, where an event loop is running already."
  example: result = await work()
---
id: py-blocking-connection
rule:
  kind: call
  has:
    field: function
    regex: ^((psycopg2|pymysql|MySQLdb|mysql\.connector|pyodbc)\.connect|smtplib\.SMTP(_SSL)?|ftplib\.FTP|imaplib\.IMAP4(_SSL)?|socket\.(create_connection|gethostbyname|getaddrinfo))$
  inside: {kind: function_definition, regex: ^async, stopBy: {any: [{kind: function_definition}, {kind: lambda}]}}
  not: {inside: {kind: await}}
metadata:
  type: performance
  confidence: 0.82
  message: "`{code}` in an async function blocks the event loop until the server answers, so every other task stalls."
  example: result = await asyncio.to_thread(blocking_function, *arguments)
---
id: py-blocking-client
rule:
  kind: call
  has: {field: function, regex: '^(self\.)?\w+\.((get|put|list|delete)(_objects?(_v2)?)?|post|patch|head|request|send|set|(up|down)load_file(obj)?)$'}
  inside: {kind: function_definition, regex: ^async, stopBy: {any: [{kind: function_definition}, {kind: lambda}]}}
  not: {inside: {kind: await}}
metadata:
  type: performance
  confidence: 0.82
  check: blocking_client
  message: "`{code}` in an async function blocks the event loop until the server answers, so every other task stalls."
  example: result = await asyncio.to_thread(session.get, url)
---
id: py-missing-await
rule:
  kind: call
  inside: {kind: expression_statement}
  has: {field: function, regex: '^((self|asyncio)\.)?\w+$'}
  # Negated twice, so that ast-grep does not print the whole file with each match.
  not: {not: {inside: {kind: module, regex: async def, stopBy: end}}}
metadata:
  type: concurrency
  confidence: 0.88
  check: coroutine
  tests: same
  message: "`{code}` only creates a coroutine. Nothing awaits it, so it never runs."
  example: await work()
---
id: py-discarded-result
rule:
  kind: call
  inside: {kind: expression_statement}
  has: {field: function, regex: '^sorted$|^[\w.]+\.(strip|lstrip|rstrip|removeprefix|removesuffix|casefold)$'}
metadata:
  confidence: 0.75
  check: not_expected_to_fail
  tests: doubt
  message: "`{code}` returns a new value and changes nothing, and the result is thrown away."
  example: name = name.strip()
---
id: py-in-place-result
rule:
  kind: call
  regex: '^\w+\.(sort|reverse)\((\)|key=|reverse=)'
  inside: {kind: assignment, field: right}
metadata:
  confidence: 0.72
  check: on_a_list
  message: "`{code}` works in place and returns None, so None is what gets assigned."
  example: ordered = sorted(items)
